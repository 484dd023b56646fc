// The parts that need the whole loader. They are a bundle of their own, which a hook loads only when it must.

export { forSubagent } from '../keep/configured.js';
export { afterCompaction } from '../keep/restore.js';
export { rulebookOf } from '../keep/rulebook.js';
export { setupOf } from '../keep/setup.js';
export { Files } from '../loader/files.js';
export { Model } from '../loader/model.js';
