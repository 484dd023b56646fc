import { pathModuleFor, withSlashes } from '../../../../base/paths.js';
import { asList, type RecordFields, sentBody } from '../record.js';
import { builtInSkillsAmong } from './built-in-skills.js';
import type { FoundText, RecordSurroundings } from './types.js';

// Splits the listings of skills, agents and MCP servers into one text for each. The record names the entries, but only
// the rendered text shows what the model got for them.

interface ListedEntry {
  name: string;
  text: string;
  /** True when the entry's heading occurs again inside it, so that a description may be posing as this entry. */
  isAmbiguous: boolean;
}

const SKILL_INTRODUCTION = /^The following skills are available[^\n]*\n*/;
const AGENT_INTRODUCTION = /^(?:Available|New) agent types[^\n]*\n*/;
const AGENT_CLOSING =
  /(?:^|\n\n)(?:When you launch multiple agents[^\n]*$|The following agent types are no longer available[\s\S]*)/;
const MCP_INTRODUCTION = /^# MCP Server Instructions\n\nThe following MCP servers have provided[^\n]*\n*/;
const MCP_CLOSING = /(?:^|\n\n)The following MCP servers have disconnected[\s\S]*/;

function namesIn(value: unknown): string[] {
  return asList(value).map(String);
}

/** Finds a line that starts with `heading`, and does not continue it into a longer name. */
function indexOfHeading(lines: string, heading: string, from: number): number {
  for (let at = lines.indexOf(heading, from); at >= 0; at = lines.indexOf(heading, at + 1)) {
    const end = at + heading.length;
    if (/^(?:$|\n|:$|:\s| \()/.test(lines.slice(end, end + 2))) return at;
  }
  return -1;
}

/** `rest` is any text before the first entry, which only a mod or an unknown format can cause. */
function splitEntries(body: string, names: string[], marker: string): { entries: ListedEntry[]; rest: string } {
  const lines = `\n${body}`;
  const starts: { name: string; at: number }[] = [];
  for (const name of names) {
    const at = indexOfHeading(lines, `\n${marker} ${name}`, (starts.at(-1)?.at ?? -1) + 1);
    if (at >= 0) starts.push({ name, at });
  }
  const entries = starts.map(({ name, at }, index) => {
    const text = lines.slice(at + 1, starts[index + 1]?.at);
    return { name, text, isAmbiguous: indexOfHeading(text, `\n${marker} ${name}`, 0) >= 0 };
  });
  return { entries, rest: lines.slice(0, starts[0]?.at) };
}

function unknownPart({ type }: RecordFields, text: string): FoundText {
  return { kind: 'unknown', name: String(type), text };
}

export function findSkillListing(
  attachment: RecordFields,
  record: RecordFields,
  { memory }: RecordSurroundings,
): FoundText[] {
  const names = namesIn(attachment.names);
  const { entries, rest } = splitEntries(sentBody(record).replace(SKILL_INTRODUCTION, ''), names, '-');
  const builtInNames = builtInSkillsAmong(names);
  const listed = entries.map(({ name, text, isAmbiguous }): FoundText => {
    const path = text.includes(' (from ') ? memory.nestedSkills?.findLast(([each]) => each === name)?.[1] : undefined;
    const builtIn = (!path && !isAmbiguous && builtInNames.has(name)) || undefined;
    return { kind: 'skill-listing', name, text, path, scope: path ? 'Project' : undefined, builtIn };
  });
  return [unknownPart(attachment, rest), ...listed];
}

/** A skill whose name is taken is announced as `FOLDER:NAME`. */
function withoutFolderPrefix(name: string, skillDir: string): string {
  const colon = name.lastIndexOf(':');
  const hasPrefix = colon > 0 && withSlashes(skillDir).endsWith(`/${name.slice(0, colon)}/.claude/skills`);
  return hasPrefix ? name.slice(colon + 1) : name;
}

/** This record only announces skills. Their descriptions follow in a listing, which does not name their folder. */
export function rememberNestedSkills(
  { skillDir, skillNames }: RecordFields,
  _: RecordFields,
  { memory }: RecordSurroundings,
): [] {
  if (typeof skillDir !== 'string') return [];
  const names = namesIn(skillNames);
  const others = memory.nestedSkills?.filter(([name]) => !names.includes(name)) ?? [];
  const pathOf = (name: string): string =>
    pathModuleFor(skillDir).join(skillDir, withoutFolderPrefix(name, skillDir), 'SKILL.md');
  memory.nestedSkills = [...others, ...names.map((name): [string, string] => [name, pathOf(name)])];
  return [];
}

export function findAgentListing(attachment: RecordFields, record: RecordFields): FoundText[] {
  const body = sentBody(record).replace(AGENT_INTRODUCTION, '');
  const builtIn = [...namesIn(attachment.builtInTypes), ...namesIn(attachment.builtInPluginTypes)];
  const { entries, rest } = splitEntries(
    withoutClosing(body, AGENT_CLOSING, attachment.addedLines),
    namesIn(attachment.addedTypes),
    '-',
  );
  const listed = entries.map(({ name, text, isAmbiguous }): FoundText => {
    return { kind: 'agent-listing', name, text, builtIn: (builtIn.includes(name) && !isAmbiguous) || undefined };
  });
  return [unknownPart(attachment, rest), ...listed];
}

export function findMcpInstructions(attachment: RecordFields, record: RecordFields): FoundText[] {
  const body = sentBody(record).replace(MCP_INTRODUCTION, '');
  const { entries, rest } = splitEntries(
    withoutClosing(body, MCP_CLOSING, attachment.addedBlocks),
    namesIn(attachment.addedNames),
    '##',
  );
  return [
    unknownPart(attachment, rest),
    ...entries.map(({ name, text }): FoundText => ({ kind: 'mcp-instructions', name, text })),
  ];
}

/** Removes Claude Code's closing words. They are searched for after the last entry, since an entry can imitate them. */
function withoutClosing(body: string, closing: RegExp, entries: unknown): string {
  const last = String(asList(entries).at(-1) ?? '');
  const start = last ? body.lastIndexOf(last) : -1;
  const end = start < 0 ? 0 : start + last.length;
  return body.slice(0, end) + body.slice(end).replace(closing, '');
}
