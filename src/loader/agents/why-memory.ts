import { basename, dirname, join } from 'node:path';
import { foldersDownTo } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { SourceAnswer, SourceExplainer, WhyQuestion } from '../why/source-answer.js';
import { switchAdvice } from './advice.js';
import { findMainAgent } from './main-agent.js';
import { type MemoryFile, memoryFile } from './memory-files.js';
import { type AgentFile, agentFiles } from './registry.js';

type Answer = Omit<SourceAnswer, 'kind' | 'name' | 'entries'> & Partial<Pick<SourceAnswer, 'entries'>>;

function sentAnswer({ loader }: WhyQuestion, agents: AgentFile[], memory: MemoryFile & { state: 'sent' }): Answer {
  const { agent, entry, cut } = memory;
  const isMain = findMainAgent(loader.context, agents)?.definition?.path === agent.path;
  const problem = cut && {
    explanation: `Only its first ${cut.limit} ${cut.unit} are sent. The rest, from line ${cut.line}, is left out.`,
    remedy: 'Move details to other files in its folder, and link to them.',
  };
  return {
    state: isMain ? 'sent' : 'on-request',
    explanation: isMain
      ? `It is the memory of the main agent "${agent.name}", and is part of the system prompt.`
      : `It is the memory of the agent "${agent.name}", and is sent to that subagent each time that it starts.`,
    entries: [entry],
    problems: problem ? [problem] : [],
  };
}

function answerFor(question: WhyQuestion, agents: AgentFile[], memory: MemoryFile): Answer {
  const { show } = question;
  const unread = (explanation: string, remedy: string, by?: string): Answer => {
    return { state: 'not-registered', explanation, remedy, by };
  };
  if (memory.state === 'no-agent')
    return unread(
      `It is in the memory folder of an agent named "${basename(dirname(memory.path))}", and there is no such agent.`,
      'Name the folder after the "name" of an agent, or remove it.',
    );
  const { name, path } = memory.agent;
  switch (memory.state) {
    case 'sent':
      return sentAnswer(question, agents, memory);
    case 'empty':
      return { state: 'on-request', explanation: `It is the memory of the agent "${name}", and is empty or missing.` };
    case 'off':
      return { state: 'off', ...switchAdvice(memory, 'the memory of agents', show), by: memory.source };
    case 'linked':
      return unread(
        `Claude Code does not follow the symlink at ${show(memory.link)} to the memory of an agent.`,
        'Replace the symlink with a copy.',
      );
    case 'agent-not-registered':
      return unread(
        `Its agent "${name}" is not registered.`,
        `Run "briefed why ${quoteForUser(show(path))}" for the reason.`,
        path,
      );
    case 'no-memory-key':
      return unread(
        `The agent "${name}" has no memory, because ${show(path)} lacks a valid "memory" key.`,
        'Add "memory" with the value user, project or local, according to the folder.',
        path,
      );
    case 'other-folder':
      return unread(
        `The agent "${name}" reads ${show(memory.instead)}. Its "memory" key, its name and the starting folder decide that.`,
        'Move the file there.',
        path,
      );
  }
}

export const explainAgentMemory: SourceExplainer = (question) => {
  const { loader, path, show } = question;
  const { context } = loader;
  const isMemoryRoot = (folder: string): boolean =>
    /^agent-memory(?:-local)?$/.test(basename(folder)) &&
    (basename(dirname(folder)) === '.claude' || dirname(folder) === context.configDir);
  const folder = foldersDownTo(dirname(path)).find((each) => isMemoryRoot(dirname(each)));
  if (!folder || context.files.isDirectory(path)) return [];
  const index = join(folder, 'MEMORY.md');
  const agents = agentFiles(context);
  const note: Answer = {
    state: 'on-request',
    explanation: `An agent starts with only the MEMORY.md of its memory folder. It reads other notes when it chooses to, for example when ${show(index)} links to them.`,
  };
  const answer = path === index ? answerFor(question, agents, memoryFile(context, agents, path)) : note;
  return [{ kind: 'agent', name: basename(folder), entries: [], ...answer }];
};
