import type { ModOptions } from '../../base/mod-options.js';

/** `briefed init` writes this module beside the bundle. */
declare const options: ModOptions;
export default options;
