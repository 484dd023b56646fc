// Reads the texts that a set-up adds out of a real request. It shares no code with briefed, which it is used to check.
import { createHash } from 'node:crypto';

/** A case marks a text with a word such as MARK_style, so that it can be told from Claude Code's own. */
const MARKER = /MARK[-_]\w+(?:-\w+)*/g;
const REMINDER = /<system-reminder>([\s\S]*?)<\/system-reminder>/g;
const FILE_HEADER = /(?:^|\n)Contents of ((?:[\\/]|[A-Za-z]:)[^\n]*?|<[^\n]*?>)(?: \([^\n()]*\))?:\n\n/;
const FILE_HOOK = /(tool\.call|prompt\.mention) hook additional context: /g;

/** How each section of a system message or reminder starts. */
const SECTION_STARTS = {
  files: /Codebase and user instructions are|Contents of (?:[\\/<]|[A-Za-z]:)/,
  hook: /[A-Z]\w+(?::\S+)? hook (?:success|additional context): /,
  style: /# Output Style: /,
  setting: /# Language\nAlways respond|Attribution for git commits/,
  agents: /(?:Available|New) agent types [^\n]*:\n/,
  mcp: /# MCP Server Instructions\n/,
  skills: /The following skills are available/,
  skill: /Base directory for this skill: /,
  git: /As you answer the user's questions, [^\n]*\n# gitStatus\n/,
  servers: /The following MCP servers (?:are|require|failed)/,
  other:
    /# Environment\nYou have been|You are powered by the model|The following deferred tools|When you launch multiple agents|New skills discovered in |[^\n]* output style is active\.|Today's date is |The user hasn't heard from you|<total_tokens>/,
};
const ANY_START = Object.values(SECTION_STARTS).map(({ source }) => source);
const SECTION_BREAK = new RegExp(`\\n\\n(?=${ANY_START.join('|')})`);

/** Short texts are kept whole; long ones as their length and hash. */
export function digest(text) {
  return text.length <= 600 ? text : { chars: text.length, sha256: createHash('sha256').update(text).digest('hex') };
}

export function markersIn(text) {
  return [...new Set(text.match(MARKER))];
}

export function textsOf(content) {
  if (typeof content === 'string') return [content];
  return (content ?? []).flatMap((block) => (block.type === 'text' ? [block.text] : textsOf(block.content)));
}

/** A file's own text: without Claude Code's quoting of auto memory, its cut notices and its trailers. */
export function ownText(sent) {
  const text = sent.replace(/<total_tokens>[\s\S]*$/, '').trim();
  const [preamble, blank, ...rest] = text.split('\n');
  const quoted =
    preamble.includes('leading "> "') && blank === '' && rest.length > 0 && rest.every((line) => line.startsWith('>'));
  const body = quoted ? rest.map((line) => line.replace(/^> ?/, '')).join('\n') : text;
  return body.replace(/\n\n(> )?(WARNING: MEMORY\.md is|Only the start)[^\n]*$/, '').trim();
}

function section(text) {
  const start = text.trimStart();
  const type = Object.keys(SECTION_STARTS).find((key) => start.search(SECTION_STARTS[key]) === 0);
  return { type: type ?? (FILE_HEADER.test(text) ? 'files' : 'other'), text: start };
}

/** Newer models get many sections in one system message. Older ones get each in a reminder of its own. */
function sectionsOfMessage({ role, content }) {
  if (role === 'assistant') return [];
  // A nested AGENTS.md arrives as a tool hook's context.
  const unwrapped = (text) => text.replace(FILE_HOOK, '');
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  return blocks.flatMap((block) =>
    textsOf([block]).flatMap((text) => {
      const reminders = [...text.matchAll(REMINDER)].map((match) => section(unwrapped(match[1])));
      if (reminders.length > 0) return reminders;
      if (role === 'system') return unwrapped(text).split(SECTION_BREAK).map(section);
      return block.type === 'text' ? [{ type: 'skill', text }] : [];
    }),
  );
}

export function sectionsOf(request) {
  return request.messages.flatMap(sectionsOfMessage);
}

function filesOfSection(text) {
  const [, ...parts] = text.split(FILE_HEADER);
  return parts.flatMap((part, i) => (i % 2 ? [] : [{ path: part, text: ownText(parts[i + 1]) }]));
}

/** The instruction files in a request, in order. */
export function filesIn(request) {
  return sectionsOf(request)
    .filter(({ type }) => type === 'files')
    .flatMap(({ text }) => filesOfSection(text))
    .map(({ path, text }) => ({ path, text: digest(text) }));
}

function listing(kind, text, separator) {
  const start = text.indexOf('\n- ');
  const items = start < 0 ? [] : text.slice(start + 1).split(separator);
  return items.map((item) => ({ kind, name: /^- (.*?)(?:: |:?$)/m.exec(item)[1], text: item.trim() }));
}

const marked = (kind, text) => markersIn(text).map((marker) => ({ kind, marker }));

const SECTION_READERS = {
  files: (text) => filesOfSection(text).map((file) => ({ kind: 'file', ...file })),
  // Hooks of one event run side by side, so the order of their markers is not kept.
  hook: (text) => markersIn(text).map(() => ({ kind: 'hook-output', name: /^\w+/.exec(text)[0] })),
  style: (text) => {
    const [, name, body] = /^# Output Style: (.*)\n?([\s\S]*)$/.exec(text);
    return [{ kind: 'output-style', name, text: body.trim() }];
  },
  setting: (text) => marked('setting', text),
  agents: (text) =>
    listing('agent-listing', text.split('\n\nWhen you launch multiple agents')[0], /(?<=\(Tools: [^\n]*\))\n(?=- )/),
  mcp: (text) => {
    const servers = text.split(/^## /m).filter((part) => markersIn(part).length > 0);
    return servers.map((part) => ({ kind: 'mcp-instructions', name: part.split('\n')[0] }));
  },
  skills: (text) => listing('skill-listing', text, /\n(?=- )/),
  skill: (text) => marked('skill', text),
  git: () => [],
  servers: () => [],
  // The description of the environment names the additional directories.
  other: (text) => marked(text.startsWith('# Environment\n') ? 'setting' : 'unknown', text),
};

/** An agent's prompt is its body, then any memory, then Claude Code's notes for a subagent. */
function sourcesOfSystemPrompt(text) {
  const [prompt, ...notes] = text.split(/(?:^|\n\n)(?=Messages from the agent that launched you|Notes:\n- Agent thr)/);
  const [body, memory = ''] = prompt.split(/(?:^|\n\n)# Persistent Agent Memory\n/);
  if (/^# (?:Harness|System|Doing tasks)$/m.test(body)) {
    const folder = markersIn(/file-based memory(?: system)? at `.*?`/.exec(text)?.[0] ?? '');
    return markersIn(text).map((marker) => ({ kind: folder.includes(marker) ? 'setting' : 'system-prompt', marker }));
  }
  const [guide, index = ''] = memory.split(/\n## MEMORY\.md\n\n([\s\S]*)/);
  return [
    { kind: 'agent', text: body.trim() },
    ...marked('unknown', guide),
    { kind: 'agent-memory', text: ownText(index) },
    ...marked('unknown', notes.join('\n')),
  ];
}

/** Every listed skill and agent, instruction file and other text of a request, in order. Claude Code's own are included. */
export function sourcesIn(request) {
  return [
    ...marked('unknown', JSON.stringify(request.tools ?? [])),
    ...textsOf(request.system).flatMap(sourcesOfSystemPrompt),
    ...sectionsOf(request).flatMap(({ type, text }) => SECTION_READERS[type](text)),
  ];
}

export const isListing = ({ kind }) => kind === 'skill-listing' || kind === 'agent-listing';

/** A built-in entry may be cut short or listed by name only, and an agent's tools depend on the settings. */
export function isBuiltIn(source, builtIn) {
  const start = source.text.split('\n')[0].replace(/…$| \(Tools: .*\)$/, '');
  return builtIn.some(({ kind, name, text }) => kind === source.kind && name === source.name && text.startsWith(start));
}

/**
 * What a recording keeps of a request: the paths of instruction files, the listed entries that `builtIn` lacks, and each
 * other text that has a marker. None of it is Claude Code's own text. A line with only a built-in skill's name may stand
 * for a skill of that name among the case's `paths`, or for one of its `workflows` scripts, so it is then kept as `uncertain`.
 */
export function addedBySetup(request, builtIn, paths, workflows = []) {
  return sourcesIn(request).flatMap((source) => {
    if (source.kind === 'file') return [{ kind: 'file', path: source.path }];
    if (source.text === undefined) return [source];
    const isAuthored = isListing(source) ? !isBuiltIn(source, builtIn) : markersIn(source.text).length > 0;
    if (isAuthored) return [{ ...source, text: digest(source.text) }];
    const hasItsName = (path) => path.endsWith(`/${source.name}/SKILL.md`) || path.endsWith(`/${source.name}.md`);
    const declaresItsName = (script) => /\bname:\s*(['"`])(.*?)\1/.exec(script)?.[2] === source.name;
    const mayBeAuthored = paths.some(hasItsName) || workflows.some(declaresItsName);
    return source.text === `- ${source.name}` && mayBeAuthored ? [{ ...source, uncertain: true }] : [];
  });
}
