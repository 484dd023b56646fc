import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * Runs a CommonJS bundle, with the bytecode that lies beside it as `PATH.cache`. Compiling is a third of a short run.
 * V8 passes over bytecode from another version of itself, and then compiles as usual.
 */
export function runBundle(path: string, require: (name: string) => unknown, module?: object): Script {
  const cache = `${path}.cache`;
  const script = new Script(`(function (require, __filename, module) {${readFileSync(path).toString()}\n})`, {
    filename: path,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  script.runInThisContext()(require, path, module);
  return script;
}
