import { unique, uniqueBy } from '../../../base/collections.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { pathBelow, pathModuleFor } from '../../../base/paths.js';
import { markdownLines } from '../../../predict/analysis/lines.js';
import { pointersInText } from '../../../predict/trim/pointers.js';

// Finds pointers from a text alone, because a session is derived from stored texts and not from the files on disk.

/** A sentence that sends the model to another file: one that `briefed trim` wrote, or a hand-written one in English. */
export interface TextPointer {
  /** The path as it is written. */
  written: string;
  line: number;
  /** True if the model is told to read the file. False for a mere reference, such as "See docs/api.md". */
  isOrder: boolean;
}

/** The target of a link, a code span, or a word. */
const WORD = /\[[^\]\n]{0,200}\]\(([^)\s]{1,500})(?: "[^"\n]*")?\)|`([^`\n]+)`|([^\s`()[\]"*,;]+)/g;
/** Excludes imports, addresses, wildcards and placeholders. */
const DOCUMENT_PATH = /^[^@~*?<>{}$:|\\]+\.(?:mdx?|mdc|rst|adoc)$/i;
const VERB = /\b(?:(read|follow|consult)|see|refer to)\b(?![-/.])/gi;
const NOT_ADDRESSED_TO_MODEL =
  /(?:(?:\bnot|\bnever|n['’]t|\bno need)(?: \w+){0,2}|\b(?:will|is|are|was|were|be|been|which|that|they|we))[\s*_]+$/i;
/** Between a verb and its file there is no end of a sentence or a block, no other code, and no second clause. */
const BREAK = /[.;!?]\s|[`|]|\n\s*(?:\n|[-*+#>] |\d+[.)] )|\b(?:and|then|but)\s+(?!follow\b|the\b)\w/i;
const NEXT_IN_SERIES = /^[\s,*_]*(?:(?:and|or)[\s*_]+)?$/i;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)])\s+/;
const MAX_VERB_DISTANCE = 70;

/** Whether the text that precedes a path orders the model to read it. Undefined if it makes the path no pointer. */
function isOrderedBy(before: string): boolean | undefined {
  const verb = [...before.matchAll(VERB)].at(-1);
  if (!verb || NOT_ADDRESSED_TO_MODEL.test(before.slice(0, verb.index))) return undefined;
  const between = before.slice(verb.index + verb[0].length);
  return between.length > MAX_VERB_DISTANCE || BREAK.test(between) ? undefined : verb[1] !== undefined;
}

function documentPathOf([, link, code, word]: RegExpMatchArray): string | undefined {
  const named = link ? (orUndefined(() => decodeURI(link)) ?? link) : (code ?? word?.replace(/[.:!?]{1,3}$/, ''));
  const path = named?.split('#', 1)[0];
  return path && DOCUMENT_PATH.test(path) ? path : undefined;
}

function handWrittenPointers(text: string): TextPointer[] {
  if (text.search(VERB) < 0) return [];
  const lines = markdownLines(text).map((line) => (line.prose ? line.text : ''));
  // The line that introduces the current list, such as "Read these first:".
  let introduction = '';
  return lines.flatMap((line, index) => {
    if (line.trim() && !LIST_ITEM.test(line)) introduction = /:[\s*_]*$/.test(line) ? line : '';
    const pointers: TextPointer[] = [];
    let previous: { end: number; isOrder?: boolean } | undefined;
    for (const match of line.matchAll(WORD)) {
      const written = documentPathOf(match);
      if (!written) continue;
      const start = line.slice(Math.max(0, match.index - 2 * MAX_VERB_DISTANCE), match.index);
      const continuesSeries = previous && NEXT_IN_SERIES.test(line.slice(previous.end, match.index));
      const startsItem = LIST_ITEM.test(start) && /^[*_]*$/.test(start.replace(LIST_ITEM, ''));
      const before = startsItem ? introduction : `${lines[index - 1] ?? ''}\n${start}`;
      const isOrder = continuesSeries ? previous?.isOrder : isOrderedBy(before.slice(-2 * MAX_VERB_DISTANCE));
      if (isOrder !== undefined) pointers.push({ written, line: index + 1, isOrder });
      previous = { end: match.index + match[0].length, isOrder };
    }
    return pointers;
  });
}

/** One pointer for each path that a text sends the model to. An order is preferred to a reference. */
export function findPointers(text: string): TextPointer[] {
  const fromTrim = pointersInText(text).map(({ written, line }) => ({ written, line, isOrder: true }));
  const all = [...fromTrim, ...handWrittenPointers(text)].sort((a, b) => Number(b.isOrder) - Number(a.isOrder));
  return uniqueBy(all, ({ written }) => written).sort((a, b) => a.line - b.line);
}

/** The file that holds a pointer, and the file at the top of the imports that lead to it. */
export interface PointerSource {
  path: string;
  top: string;
}

/** @param parentOf Gives the file that imports a file. */
export function pointerSource(path: string, parentOf: (path: string) => string | undefined): PointerSource {
  const chain = new Set([path]);
  for (const each of chain) chain.add(parentOf(each) ?? each);
  return { path, top: [...chain].at(-1) ?? path };
}

/**
 * The files that a pointer can mean, the most likely first. Its path starts at the folder that the instructions are
 * for, or beside its own file as a link does, or at the project's root.
 */
export function possibleTargets(written: string, { path, top }: PointerSource, root: string): string[] {
  const { dirname, isAbsolute, join, normalize } = pathModuleFor(root);
  const owner = pathBelow(root, top)?.replace(/(?:^|\/)(?:\.claude\/(?!.*\.claude\/).*|[^/]*)$/, '') ?? '';
  if (isAbsolute(written)) return [normalize(written), join(root, written)];
  const folders = [join(root, owner), dirname(path), ...(written.includes('/') ? [root] : [])];
  return unique(folders.map((folder) => join(folder, written)));
}

/** The existing files that an instruction file orders the model to read. */
export function orderedTargets(
  text: string,
  source: PointerSource,
  root: string,
  isFile: (path: string) => boolean,
): string[] {
  const orders = findPointers(text).filter(({ isOrder }) => isOrder);
  return orders.flatMap(({ written }) => possibleTargets(written, source, root).find(isFile) ?? []);
}
