import { dirname, join } from 'node:path';
import { orUndefined } from '../base/or-undefined.js';
import { ParserLoadError } from '../base/shell/errors.js';

/** Loads a shell's parser from the hooks' folder. `entry` names a function that an undamaged file exports. */
export function loadParser<Parser>(file: string, entry: keyof Parser): Parser {
  const path = join(dirname(__filename), file);
  const parser: Parser | undefined = orUndefined(() => require(path));
  if (!parser || typeof parser[entry] !== 'function') throw new ParserLoadError(`${path} is missing or damaged`);
  return parser;
}
