/** The JavaScript that the analysis is given. */

export interface Script {
  /** A path with forward slashes. Imports are resolved against it, and messages give it. */
  name: string;
  text: string;
  /**
   * `module` has a scope of its own, as ES modules and CommonJS files do. The variables of a `classic` script are
   * globals. Default: as its syntax shows, and otherwise classic.
   */
  kind?: 'module' | 'commonjs' | 'classic';
  /** Whether code that is not given may import it. Default: as the imports between the scripts suggest. */
  isPublic?: boolean;
}

export const SCRIPT_FILE = /\.[cm]?js$/i;
export const PAGE_FILE = /\.x?html?$/i;
