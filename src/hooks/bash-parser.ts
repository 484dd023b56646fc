import { loadParser } from './load-parser.js';

// Replaces `unbash` in the hooks' bundles. The parser is large, so it is a separate file that only a Bash call loads.

type Parser = typeof import('unbash');

let loaded: Parser | undefined;

function parser(): Parser {
  loaded ??= loadParser<Parser>('bash-parser.cjs', 'parse');
  return loaded;
}

export const parse: Parser['parse'] = (...args) => parser().parse(...args);

export const forEachChild: Parser['forEachChild'] = (...args) => parser().forEachChild(...args);
