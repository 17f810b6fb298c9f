/** What the module passes take common pieces of code to cost, when they weigh moving code between functions. */

export const CALL_BYTES = 3;
/** A function's type index, length, count of locals and `end`. */
export const FUNCTION_BYTES = 4;
export const LOCAL_ACCESS_BYTES = 2;
