import { unique } from '../../base/collections.js';
import { agentSetting, findMainAgent } from '../agents/main-agent.js';
import { agentFiles } from '../agents/registry.js';
import type { ContextEntry } from '../context/entry.js';
import { lacksGitBash } from '../git-bash.js';
import { restrictedMode } from '../settings/modes.js';
import type { SettingsData, SettingsFile } from '../settings/read.js';
import { effectiveSetting } from '../settings/switches.js';
import { styleInventory } from '../styles/inventory.js';
import type { SourceAnswer, SourceExplainer, WhyQuestion } from '../why/source-answer.js';
import { gitInstructionsOffBy } from './entries.js';

/** The keys of which only the value with the highest precedence counts. */
const TEXT_KEYS: Record<string, (data: SettingsData) => string | undefined> = {
  language: (data) => data.language,
  'attribution.commit': (data) => data.attribution?.commit,
  'attribution.pr': (data) => data.attribution?.pr,
  outputStyle: (data) => data.outputStyle,
  agent: (data) => data.agent,
};

type Problem = Pick<SourceAnswer, 'state' | 'explanation' | 'remedy' | 'by'>;

function unknownStyle({ loader }: WhyQuestion, value: string): Problem | undefined {
  const { files, builtIn } = styleInventory(loader.context);
  if (builtIn || value.toLowerCase() === 'default' || files.some(({ state }) => state === 'chosen')) return undefined;
  const names = files.flatMap(({ state, name }) => (state === 'not-chosen' ? [name] : []));
  return {
    state: 'not-registered',
    explanation: `"outputStyle" is "${value}", and no output style has exactly that name, so none is used.`,
    remedy: names.length > 0 ? `Use one of: ${names.join(', ')}.` : 'Add the style to .claude/output-styles.',
  };
}

function unknownAgent({ loader: { context } }: WhyQuestion): Problem | undefined {
  if (findMainAgent(context, agentFiles(context))) return undefined;
  return {
    state: 'not-registered',
    explanation: `"agent" is "${agentSetting(context)?.value}", and no registered agent has exactly that name, so it is ignored.`,
    remedy: 'Use the "name" from the frontmatter of the agent.',
  };
}

function unsentAttribution({ loader }: WhyQuestion, key: string): Problem | undefined {
  if (loader.contextAtLaunch().some(({ kind, name }) => kind === 'setting' && name === key)) return undefined;
  const by = gitInstructionsOffBy(loader.context);
  return by
    ? {
        state: 'off',
        explanation: `"${key}" is not sent, because ${by} removes all git instructions.`,
        remedy: `Remove ${by}.`,
      }
    : {
        state: 'off',
        explanation: `"${key}" is not sent, because the main agent has no Bash tool.`,
        remedy: lacksGitBash(loader.context)
          ? 'Install Git for Windows, whose Git Bash provides that tool.'
          : 'Remove the deny rule for Bash, or add Bash to the tools of the agent that the "agent" setting names.',
      };
}

function problemOfKey(question: WhyQuestion, file: SettingsFile, key: string, value: string): Problem | undefined {
  const { loader, show } = question;
  const by = effectiveSetting(loader.context.settings, ({ data }) => TEXT_KEYS[key]?.(data))?.source;
  if (by && by !== file.path)
    return { state: 'hidden', explanation: `${show(by)} overrides its "${key}".`, remedy: 'Change the key there.', by };
  if (restrictedMode(loader.context)) return undefined;
  if (key === 'outputStyle') return unknownStyle(question, value);
  if (key === 'agent') return unknownAgent(question);
  return key === 'language' ? undefined : unsentAttribution(question, key);
}

function sentAnswer(entries: ContextEntry[]): SourceAnswer {
  const keys = unique(entries.map(({ kind, name }) => (kind === 'setting' ? `"${name}"` : '"outputStyle"')));
  return {
    kind: 'setting',
    state: 'sent',
    explanation: `It adds text to every launch with ${keys.join(', ')}.`,
    entries,
  };
}

/** The text that a settings file adds, and its keys that are meant to add text and do not. */
export const explainSettingTexts: SourceExplainer = (question) => {
  const { loader, realPath } = question;
  const { settings, files } = loader.context;
  const file = settings.find(({ path }) => files.realPath(path) === realPath);
  if (!file) return [];
  const entries = loader
    .contextAtLaunch()
    .filter(({ kind, path }) => path === file.path && (kind === 'setting' || kind === 'output-style'));
  const problems = Object.entries(TEXT_KEYS).flatMap(([name, pick]): SourceAnswer[] => {
    const value = pick(file.data);
    const problem = value ? problemOfKey(question, file, name, value) : undefined;
    return problem ? [{ kind: 'setting', name, ...problem, entries: [] }] : [];
  });
  return [...(entries.length > 0 ? [sentAnswer(entries)] : []), ...problems];
};
