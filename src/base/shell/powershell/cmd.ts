import type { CommandCollector, CommandContext } from '../collector.js';
import type { ShellRedirection, ShellWord } from '../types.js';
import { literalWord } from '../words.js';
import { posixCommand } from './equivalents.js';
import { joinPath, parentOf, withWildcards } from './paths.js';
import { unknownItem } from './values.js';

// Follows the lists of simple commands that `cmd /c` is given. Its `if` and `for` make the line incomplete.

const TOKEN = /&&?|\|\|?|[()\n]|\d?>&\d|\d?>>?|<|(?:"[^"]*"?|\^.|[^\s&|()<>"])+/g;
const SEPARATOR = /^(?:&&?|\|\|?|[()\n])$/;
const REDIRECTION = /^(\d?)(>&|>>?|<)(\d?)$/;
const SWITCHES = /^(?:\/\/?[a-z?](?::\S+)?|\/-y)+$/i;

function wordFrom(token: string): ShellWord {
  const text = token.replace(/"([^"]*)"?|\^(.)/g, '$1$2');
  return { text: text.replace(/%(\w+)%/g, '$$$1'), known: !/%\w+%/.test(text), glob: false };
}

function pathFrom(word: ShellWord): ShellWord {
  const path = { ...word, text: word.text.replaceAll('\\', '/').replace(/^-/, './-') };
  if (/^nul$/i.test(path.text)) return literalWord('/dev/null');
  return /[*?]/.test(path.text) ? withWildcards({ ...path, text: path.text.replaceAll('[', '`[') }) : path;
}

/** The POSIX command that does the same as one of cmd's own commands. */
function builtinEquivalent(name: string, args: ShellWord[]): ShellWord[] | undefined {
  const switches = args.flatMap(({ text }) => (SWITCHES.test(text) ? [text.toLowerCase()] : [])).join('');
  const paths = args.filter(({ text }) => !SWITCHES.test(text)).map(pathFrom);
  const flags = [...(switches.includes('/s') ? ['-r'] : []), ...(/\/[fq]/.test(switches) ? ['-f'] : [])].map(
    literalWord,
  );
  const [first = unknownItem(), second] = paths;
  if (/^(?:del|erase|rd|rmdir)$/.test(name)) return posixCommand('rm', flags, paths);
  if (name === 'copy' || name === 'move')
    return posixCommand(name === 'copy' ? 'cp' : 'mv', second ? paths : [first, literalWord('.')]);
  if (name === 'ren' || name === 'rename')
    return posixCommand('mv -T', [first, joinPath(parentOf(first), second && !second.glob ? second : unknownItem())]);
  if (name === 'md' || name === 'mkdir') return posixCommand('mkdir', paths);
  if (name === 'type') return posixCommand('cat', paths);
  if (name === 'dir') return posixCommand('ls', paths);
  if (name === 'cd' || name === 'chdir') return paths.length > 0 ? posixCommand('cd', paths) : posixCommand('pwd');
  if (name === 'pushd') return posixCommand('pushd', paths);
  return /^(?:echo\.|rem|cls|ver)$/.test(name) ? posixCommand('true') : undefined;
}

function recordCommand(line: CommandCollector, tokens: string[], context: CommandContext): void {
  const words: ShellWord[] = [];
  const redirections: ShellRedirection[] = [...context.redirections];
  for (let at = 0, token = tokens[0]; token; token = tokens[++at]) {
    const [, descriptor, operator, copied] = REDIRECTION.exec(token) ?? [];
    if (operator) {
      const target = pathFrom(wordFrom(copied || (tokens[++at] ?? '')));
      redirections.push({ operator, descriptor: Number(descriptor) || undefined, target, cwd: context.state.cwd });
    } else words.push(wordFrom(token));
  }
  const [program, ...args] = /^@?call$/i.test(words[0]?.text ?? '') ? words.slice(1) : words;
  const name = program?.text.toLowerCase().replace(/^@/, '') ?? '';
  if (name === 'if' || name === 'for') line.complete = false;
  const written = program ? [{ ...program, text: name }, ...args] : [];
  const equivalent = builtinEquivalent(name, args);
  if (equivalent) line.options.written?.(written);
  line.record(line.countWords(equivalent ?? written), redirections, context);
}

export function readCmd(line: CommandCollector, script: ShellWord, context: CommandContext): void {
  let tokens: string[] = [];
  let { alternative } = context;
  for (const token of [...(line.countSource(script).match(TOKEN) ?? []), '&']) {
    if (!SEPARATOR.test(token)) {
      tokens.push(token);
      continue;
    }
    const output = token === '|' ? 'pipe' : context.output;
    line.step(() => recordCommand(line, tokens, { ...context, output, alternative }));
    alternative = context.alternative || token === '||';
    tokens = [];
  }
}
