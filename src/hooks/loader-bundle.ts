// The parts that need the whole loader. They are a bundle of their own, which a hook loads only when it must.

export * from '../keep/loader-exports.js';
export { Loader } from '../loader/loader.js';
export { createOriginLookup } from '../observe/sessions/transcripts/context/origins.js';
export * from '../prove/gate/enforce/definitions/index.js';
export * from '../prove/gate/loader-exports.js';
