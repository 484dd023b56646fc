import type { Judged } from './project.js';
import { isExample, sentencesIn } from './prose.js';

/** Something concrete that an instruction forbids outright. */
export type Forbidden =
  { kind: 'command'; command: string } | { kind: 'push'; branch: string } | { kind: 'edit' | 'read'; path: string };

export interface Prohibition {
  forbidden: Forbidden;
  sentence: string;
  line: number;
}

const NEGATION = /\b(?:never|do not|don['\u2019]t|must not)\b/i;
const OPENING =
  /^[^\w`"']*(?:[\w ]{1,30}: )?(?:you )?(?:must |should )?(?:never|do not|don't|must not)(?: ever)? (?:(?:directly|manually) )?/i;
const CONDITION = /\b(?:unless|without|except|if|when|while|until|before|after|during)\b/i;
/** What may follow the command or path without narrowing the ban. */
const ENDING =
  /^(?: (?:directly|manually|by hand|yourself|files?|folder|directory|branch))*(?:$|[.,;:!]| ?[(\u2013\u2014]| -| (?:or|and|because) )/i;
const PROGRAM =
  /^(?:git|gh|npm|npx|pnpm|yarn|bun|pip3?|rm|sudo|docker|kubectl|helm|terraform|curl|wget|chmod|cargo|make|aws|gcloud|psql)(?: |$)/;
const PUSH =
  /^(?:commit or )?push(?: or commit)?(?: (?:directly|straight))? (?:to|on) (?:the )?(?:`([\w./-]+)`|(main|master|develop|trunk|production)\b)/i;
const FORCE_PUSH = /^force[- ]push/i;
const COMMAND = /^(?:(run|execute)|use|call|do)? ?`([^`]+)`/i;
const FILE =
  /^(?:(read|open)|(?:hand-)?edit|modify|change|touch|overwrite|write(?: to)?)(?: or \w+)? (?:(?:the|any|anything|generated|files?|in|under|inside) ){0,4}(?:`([^`\s]+)`|([\w.*/-]*[\w*/]))/i;

function isPath(text: string, inCode: boolean): boolean {
  if (/[(<$]/.test(text)) return false;
  const named = /^\.[a-z]|\/$|\*|\.(?:json|lock|ya?ml|toml|md|[jt]sx?|go|py|rb|rs|sql|sum|xml|txt|pbxproj)$/.test(text);
  return named || (inCode && text.includes('/'));
}

function forbiddenBy(ban: string): Forbidden | undefined {
  const whole = (pattern: RegExp): RegExpExecArray | undefined => {
    const match = pattern.exec(ban);
    return match && ENDING.test(ban.slice(match[0].length)) ? match : undefined;
  };
  const push = whole(PUSH);
  if (push) return { kind: 'push', branch: push[1] ?? push[2] ?? '' };
  if (whole(FORCE_PUSH)) return { kind: 'command', command: 'git push --force' };
  const [, run, command] = whole(COMMAND) ?? [];
  if (command && (PROGRAM.test(command) || (run && /^[a-z.][\w./-]*(?: |$)/.test(command))))
    return { kind: 'command', command };
  const [, read, inCode, bare] = whole(FILE) ?? [];
  const path = inCode ?? bare;
  return path && isPath(path, inCode !== undefined) ? { kind: read ? 'read' : 'edit', path } : undefined;
}

/** The sentences of a file that forbid a command or a path without condition. */
export function* prohibitionsIn(judged: Judged): Iterable<Prohibition> {
  for (const sentence of sentencesIn(judged, NEGATION)) {
    const { text, line, leads } = sentence;
    const opening = OPENING.exec(text)?.[0];
    if (!opening || [text, ...leads].some((each) => CONDITION.test(each)) || isExample(sentence)) continue;
    const forbidden = forbiddenBy(text.slice(opening.length));
    if (forbidden) yield { forbidden, sentence: text, line };
  }
}
