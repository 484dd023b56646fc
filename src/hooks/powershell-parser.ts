import { loadParser } from './load-parser.js';

// Replaces base/shell/powershell/ in the hooks' bundles, so that only a call that runs PowerShell loads it.

type Parser = typeof import('../base/shell/powershell/index.js');

let loaded: Parser | undefined;

function parser(): Parser {
  loaded ??= loadParser<Parser>('powershell-parser.cjs', 'readPowerShell');
  return loaded;
}

export const readPowerShell: Parser['readPowerShell'] = (...args) => parser().readPowerShell(...args);

export const followWindowsShell: Parser['followWindowsShell'] = (...args) => parser().followWindowsShell(...args);
