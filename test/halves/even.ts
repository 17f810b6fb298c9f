import { runHalf } from '../support/halves.js';

await runHalf(0);
