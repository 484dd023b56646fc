import { hash } from 'node:crypto';
import { join, resolve } from 'node:path';

// Plain JavaScript, as the benchmarks use it too.

/** A UUID that is the same in every run. */
export function uuidOf(seed) {
  return hash('sha256', seed).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

/** Writes records as Claude Code 2.1.358 does, with its order of keys. Each comes one second after the last. */
export class Transcript {
  lines = [];
  agents = [];
  last = null;
  promptId;

  constructor({ cwd, id = uuidOf('session'), start = '2026-03-02T10:00:00Z', agentId = undefined }) {
    Object.assign(this, { cwd, id, agentId, time: new Date(start).getTime() });
  }

  add(fields, more = {}) {
    const { cwd, id: sessionId, agentId } = this;
    const uuid = uuidOf(`${sessionId} ${agentId} ${this.lines.length}`);
    const timestamp = new Date(this.time).toISOString();
    const head = { parentUuid: this.last, isSidechain: Boolean(agentId), agentId };
    const tail = { userType: 'external', entrypoint: 'cli', cwd, sessionId, version: '2.1.358', gitBranch: 'main' };
    this.lines.push(JSON.stringify({ ...head, ...fields, uuid, timestamp, ...more, ...tail }));
    this.last = uuid;
    this.time += 1000;
    return this;
  }

  user(content, more = {}) {
    return this.add({ promptId: this.promptId, type: 'user', message: { role: 'user', content } }, more);
  }

  prompt(promptId = uuidOf(`prompt ${this.id} ${this.lines.length}`)) {
    this.promptId = promptId;
    return this.user('Go on.', { turnPromptId: promptId });
  }

  attach(attachment, text) {
    return this.add({ attachment, type: 'attachment' }, { rendered: [{ content: reminder(text) }] });
  }

  /** Takes a path-to-text map. */
  launch(texts) {
    const files = Object.entries(texts).map(([name, content]) => ({
      path: resolve(this.cwd, name),
      type: 'Project',
      content,
    }));
    const blocks = files.map(({ path, content }) => `Contents of ${path} (project instructions):\n\n${content}`);
    return this.attach({ type: 'instructions', files }, blocks.join('\n\n'));
  }

  lazy(name, content, globs = undefined) {
    const path = resolve(this.cwd, name);
    const attachment = { type: 'nested_memory', path, content: { path, type: 'Project', content, globs } };
    return this.attach(attachment, `Contents of ${path}:\n\n${content}`);
  }

  changeNote(name, snippet) {
    return this.attach({ type: 'edited_text_file', filename: resolve(this.cwd, name), snippet }, snippet);
  }

  /** One request. */
  answer(content = [{ type: 'text', text: 'Done.' }]) {
    const usage = { input_tokens: 10, cache_creation_input_tokens: 90, cache_read_input_tokens: 900, output_tokens: 5 };
    const id = `msg_${this.agentId ?? 'main'}_${this.lines.length}`;
    const message = { id, type: 'message', role: 'assistant', model: 'claude-opus-5-6', content, usage };
    return this.add({ message, type: 'assistant' });
  }

  /** A request that calls a tool, and the tool's result. */
  call(name, input, output = 'ok') {
    const id = `toolu_${this.lines.length}`;
    this.answer([{ type: 'tool_use', id, name, input }]);
    return this.user([{ tool_use_id: id, type: 'tool_result', content: output }], { toolUseResult: { output } });
  }

  read(name, output = undefined) {
    return this.call('Read', { file_path: resolve(this.cwd, name) }, output);
  }

  edit(name) {
    return this.call('Edit', { file_path: resolve(this.cwd, name), old_string: 'a', new_string: 'b' });
  }

  commit(sha) {
    return this.call('Bash', { command: 'git commit -am Change' }, `[main ${sha}] Change\n 1 file changed`);
  }

  compact(trigger = 'auto') {
    this.add({ type: 'system', subtype: 'compact_boundary', compactMetadata: { trigger } });
    return this.user('A summary.', { isCompactSummary: true });
  }

  /** `work` gets the subagent's own transcript. */
  subagent(agentId, work) {
    const agent = new Transcript({ cwd: this.cwd, id: this.id, start: this.time, agentId });
    work(agent.prompt(this.promptId));
    this.agents.push(agent);
    this.time = agent.time;
    return this;
  }

  /** A path-to-text map, from the home folder. */
  files(home = '~') {
    const base = join(home, '.claude', 'projects', this.cwd.replace(/\W/g, '-'), this.id).replaceAll('\\', '/');
    const name = ({ agentId }) => (agentId ? `${base}/subagents/agent-${agentId}.jsonl` : `${base}.jsonl`);
    return Object.fromEntries([this, ...this.agents].map((each) => [name(each), `${each.lines.join('\n')}\n`]));
  }
}
