import { orUndefined } from '../../base/or-undefined.js';
import { isNameList, matcherFits } from '../../loader/plugins/hooks.js';
import { BUILT_IN_TOOLS, MATCHER_VALUES, TOOL_EVENTS } from '../../loader/settings/hook-events.js';
import type { WrittenHook } from '../../loader/settings/hook-schema.js';
import { sameNameIn, similarNameIn } from '../analysis/near-names.js';

/** Why a matcher or an `if` keeps a hook from running. The texts quote only names, because a rule can hold a secret. */
export interface FilterFault {
  message: string;
  remedy: string;
  /** The matcher with its letter case corrected. */
  corrected?: string;
}

/** These events have a matcher too, but its values are not a fixed set. */
const OPEN_MATCHER_EVENTS = ['SubagentStart', 'SubagentStop', 'Notification'];
/** These events are known to skip every hook that has an `if`. */
const EVENTS_WITHOUT_IF = [
  ...MATCHER_VALUES.keys(),
  ...OPEN_MATCHER_EVENTS,
  'UserPromptSubmit',
  'PostToolBatch',
  'Stop',
];
const BUILT_IN_AGENTS = ['general-purpose', 'Explore', 'Plan'];
const WHOLE_MCP_SERVER = /^mcp__(?:(?!__)[\w-])+(?:__)?$/;
const MAX_MATCHER_LENGTH = 2000;
const MAX_QUANTIFIERS = 5;

/** The parts between the `|` signs that are outside brackets. In a list of names, commas separate too. */
function alternativesOf(matcher: string): string[] {
  const parts = isNameList(matcher) ? matcher.split(/[|,]/) : matcher.match(/(?:\\.|\([^()]*\)|\[[^\]]*\]|[^|])+/g);
  return (parts ?? []).map((part) => part.trim()).filter(Boolean);
}

/** Whether trying a matcher could take very long: it repeats a group, or an alternative has many quantifiers. */
export function isSlowToTry(matcher: string): boolean {
  const quantifiersIn = (alternative: string): number => alternative.match(/[*+?{]/g)?.length ?? 0;
  return /\)[*+{]/.test(matcher) || alternativesOf(matcher).some((each) => quantifiersIn(each) > MAX_QUANTIFIERS);
}

const fitsAny = (matcher: string, names: string[]): boolean => names.some((name) => matcherFits(matcher, name));

function wrongCase(matcher: string, known: string[]): FilterFault | undefined {
  // Without anchors, a regular expression such as `write.*` also matches the names of MCP tools.
  if (!isNameList(matcher) && !/^\^[\w|()?:]+\$$/.test(matcher)) return undefined;
  const missed: string[] = [];
  const corrected = matcher.replace(/[\w-]+/g, (word) => {
    const intended = sameNameIn(known, word);
    if (!intended || known.includes(word) || matcherFits(matcher, intended)) return word;
    missed.push(intended);
    return intended;
  });
  if (missed.length === 0) return undefined;
  const message = `This hook never runs for ${missed.join(' or ')}: a matcher needs the exact name, in the same letter case.`;
  return { message, remedy: `Write "${corrected}".`, corrected };
}

/** Finds an alternative such as `Bash(git *)`, which is the syntax of permission rules. */
function ruleAsMatcher(matcher: string): FilterFault | undefined {
  for (const alternative of alternativesOf(matcher)) {
    const [, tool = '', argument = ''] = /^\^?(\w+)\\?[(:](.+)$/s.exec(alternative) ?? [];
    // A group of capitalised words, as in `Task(Create|Update)`, completes a name.
    const completesName = /^(?:\?:)?[A-Z][a-z]\w*(?:\|[A-Z][a-z]\w*)*\|?\)/.test(argument) && tool !== 'Agent';
    if (!BUILT_IN_TOOLS.includes(tool) || completesName || matcherFits(matcher, tool)) continue;
    return {
      message: `This hook never runs for ${tool}: a matcher is compared with the tool's name only, not with its arguments.`,
      remedy: `Use the matcher "${tool}", and give the hook an "if" with one permission rule, such as "${tool}(PATTERN)".`,
    };
  }
  return undefined;
}

function listedToolFault(matcher: string, name: string): FilterFault | undefined {
  if (WHOLE_MCP_SERVER.test(name)) {
    return {
      message: `This hook never runs for the tools of ${name}: a plain name must be the whole name of a tool.`,
      remedy: `Write "${name.replace(/__$/, '')}__.*", and separate it from other names with "|".`,
    };
  }
  const words = name.split(/\s+/);
  if (words.length > 1 && words.every((word) => BUILT_IN_TOOLS.includes(word)))
    return {
      message: `This hook never runs for "${name}": a space does not separate names.`,
      remedy: `Write "${words.join('|')}".`,
    };
  const intended = /^[A-Z]/.test(name) ? similarNameIn(BUILT_IN_TOOLS, name) : undefined;
  if (!intended || matcherFits(matcher, intended)) return undefined;
  return {
    message: `This hook never runs for ${intended}: its matcher has "${name}".`,
    remedy: `Write "${intended}".`,
  };
}

/** Whether a pattern requires a character that no tool's name has, as a file pattern or an expression does. */
function needsForeignCharacter(pattern: string): boolean {
  const outsideBrackets = pattern.replace(/\([^()]*\)|\[[^\]]*\]|\{[^}]*\}/g, '_');
  return !/[()]/.test(outsideBrackets) && /(?:[ "'/,=]|\\\.)(?![?*])/.test(outsideBrackets);
}

function toolMatcherFault(matcher: string): FilterFault | undefined {
  const alternatives = alternativesOf(matcher);
  if (isNameList(matcher)) return alternatives.map((name) => listedToolFault(matcher, name)).find(Boolean);
  if (fitsAny(matcher, BUILT_IN_TOOLS) || !alternatives.every(needsForeignCharacter)) return undefined;
  return {
    message: "This hook never runs: its matcher is read as a regular expression, and no tool's name can match it.",
    remedy:
      'Match tool names only, separated by "|". To select files or commands, give the hook an "if", such as "Edit(*.ts)".',
  };
}

function valueMatcherFault(event: string, matcher: string, values: string[]): FilterFault | undefined {
  if (fitsAny(matcher, values)) return undefined;
  return {
    message: `This hook never runs: the matcher of ${event} is compared with ${values.join(', ')}, and fits none of them.`,
    remedy: 'Use one of those values, or remove the matcher.',
  };
}

export function matcherFault({ event, matcher }: WrittenHook, agentNames: string[] = []): FilterFault | undefined {
  if (!matcher?.trim() || matcher === '*' || matcher.length > MAX_MATCHER_LENGTH || isSlowToTry(matcher))
    return undefined;
  const isToolEvent = TOOL_EVENTS.includes(event);
  const values = MATCHER_VALUES.get(event);
  if (!isToolEvent && !values && !OPEN_MATCHER_EVENTS.includes(event)) return undefined;
  const asRule = isToolEvent ? ruleAsMatcher(matcher) : undefined;
  if (asRule) return asRule;
  if (!orUndefined(() => new RegExp(matcher))) {
    return {
      message: 'This hook never runs: its matcher is not a valid regular expression.',
      remedy: 'Write names separated by "|", or a JavaScript regular expression, in which any text is ".*".',
    };
  }
  if (isToolEvent) return wrongCase(matcher, BUILT_IN_TOOLS) ?? toolMatcherFault(matcher);
  if (event.startsWith('Subagent')) return wrongCase(matcher, [...agentNames, ...BUILT_IN_AGENTS]);
  return values && (wrongCase(matcher, values) ?? valueMatcherFault(event, matcher, values));
}

/** The names in a matcher, if none of them is a built-in or MCP tool. A newer Claude Code may have such a tool. */
export function unknownTools({ event, matcher = '' }: WrittenHook): string[] {
  if (!TOOL_EVENTS.includes(event) || !isNameList(matcher) || fitsAny(matcher, BUILT_IN_TOOLS)) return [];
  const names = alternativesOf(matcher);
  return names.some((name) => name.startsWith('mcp__')) ? [] : names;
}

export function conditionFault({ event, matcher, handler }: WrittenHook): FilterFault | undefined {
  const rule = handler.if;
  if (typeof rule !== 'string' || !rule) return undefined;
  const never = (reason: string, remedy: string): FilterFault => ({
    message: `This hook never runs: ${reason}.`,
    remedy,
  });
  if (EVENTS_WITHOUT_IF.includes(event))
    return never(
      `"if" is compared with a tool call, and ${event} has none`,
      'Remove "if", and test the condition in the hook.',
    );
  if (!TOOL_EVENTS.includes(event)) return undefined;
  const tool = /^([\w-]+)(?:\(.*\))?$/s.exec(rule)?.[1];
  if (!tool || /\)\s*(?:\|\|?|,|&&|or)\s*[A-Z]\w+\(/.test(rule))
    return never(
      'its "if" is not a single permission rule',
      'Write one rule, such as "Bash(git *)". Repeat the hook for each further rule.',
    );
  if (WHOLE_MCP_SERVER.test(tool))
    return never(
      'its "if" names an MCP server, not a tool',
      `Remove "if", and use the matcher "${tool.replace(/__$/, '')}__.*".`,
    );
  const intended = similarNameIn(BUILT_IN_TOOLS, tool);
  if (!intended) return undefined;
  if (intended !== tool) return never(`its "if" has "${tool}", which is not a tool`, `Write "${intended}".`);
  if (isSlowToTry(matcher ?? '')) return undefined;
  if (fitsAny(matcher ?? '', tool === 'Task' || tool === 'Agent' ? ['Task', 'Agent'] : [tool])) return undefined;
  return never(`its "if" accepts only ${tool}, which its matcher leaves out`, 'Name the same tool in both.');
}
