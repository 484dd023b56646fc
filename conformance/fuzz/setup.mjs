// A random case that mixes every source of text: a tree of instruction files, with definitions, plugins and settings added.
import { posix } from 'node:path';
import { AGENT_NAMES, definitionsIn, SKILL_NAMES, STYLE_NAMES } from './definitions.mjs';
import { PLUGIN_NAMES, randomPlugins } from './plugins.mjs';
import { hooks, mcpServers } from './programs.mjs';
import { randomFrom } from './random.mjs';
import { MANAGED, randomTree } from './tree.mjs';

function maybeOfPlugin({ pick, chance }, names) {
  return (chance(0.15) ? `${pick(PLUGIN_NAMES)}:` : '') + pick(names);
}

function settings(random) {
  const { pick, chance, mark } = random;
  const override = () => pick(['off', 'name-only', 'user-invocable-only', 'on']);
  return {
    ...(chance(0.3) && { outputStyle: maybeOfPlugin(random, STYLE_NAMES) }),
    ...(chance(0.1) && { agent: maybeOfPlugin(random, AGENT_NAMES) }),
    ...(chance(0.15) && { language: mark() }),
    ...(chance(0.15) && {
      attribution: pick([{ commit: mark() }, { commit: '', pr: mark() }, { commit: mark(), pr: mark() }]),
    }),
    ...(chance(0.12) && { skillListingBudgetFraction: pick([0.0001, 0.0022, 0.0025, 0.003, 0.02]) }),
    ...(chance(0.1) && { skillListingMaxDescChars: pick([12, 100, 3000]) }),
    ...(chance(0.15) && { skillOverrides: { [maybeOfPlugin(random, SKILL_NAMES)]: override() } }),
    ...(chance(0.04) && { disableBundledSkills: true }),
    ...(chance(0.04) && { strictPluginOnlyCustomization: pick([true, ['skills'], ['agents', 'hooks']]) }),
    ...(chance(0.15) && { hooks: hooks(random) }),
  };
}

function definitions(random, { repo, top, cwd, config }) {
  const odds = new Map([
    [`${MANAGED}/.claude`, 0.12],
    [config, 0.45],
    [posix.join(repo, '../.claude'), 0.15],
    [`${repo}/.claude`, 0.5],
    [`${top}/.claude`, 0.5],
    [`${cwd}/.claude`, top === repo ? 0.8 : 0.4],
    [`${cwd}/src/.claude`, 0.25],
    [`${cwd}/src/api/.claude`, 0.1],
    ['/added/.claude', 0.4],
  ]);
  return Object.assign({}, ...[...odds].map(([folder, each]) => definitionsIn(random, folder, each)));
}

/** Enough long descriptions to overflow the listing's default budget. */
function manySkills({ some, pick, mark }, folder) {
  const file = (_, index) => [
    `${folder}/skills/many-${index}/SKILL.md`,
    `---\ndescription: ${mark()} ${'word '.repeat(pick([10, 150, 280]))}end\n---\nBody.`,
  ];
  return Object.fromEntries(some(30, 50, file));
}

function agentMemory({ chance, mark }, { cwd, config }) {
  const folders = [`${config}/agent-memory`, `${cwd}/.claude/agent-memory`, `${cwd}/.claude/agent-memory-local`];
  const paths = folders.flatMap((folder) => AGENT_NAMES.map((name) => `${folder}/${name}/MEMORY.md`));
  const text = () => (chance(0.1) ? [`${mark()}\n`, { repeat: '- note {n}\n', times: 220 }] : `- ${mark()}\n- more\n`);
  return Object.fromEntries(paths.filter(() => chance(0.5)).map((path) => [path, text()]));
}

/** Adds to the settings files that the tree may already have. */
function addSettings(random, files, { cwd, config }, enabledPlugins) {
  const paths = {
    managed: `${MANAGED}/managed-settings.json`,
    user: `${config}/settings.json`,
    project: `${cwd}/.claude/settings.json`,
    local: `${cwd}/.claude/settings.local.json`,
  };
  for (const [layer, path] of Object.entries(paths)) {
    const plugins = enabledPlugins.filter((entry) => entry.layer === layer).map(({ id, isOn }) => [id, isOn]);
    const json = {
      ...files[path]?.json,
      ...(random.chance(layer === 'managed' ? 0.25 : 0.6) && settings(random)),
      ...(plugins.length > 0 && { enabledPlugins: Object.fromEntries(plugins) }),
    };
    if (Object.keys(json).length > 0) files[path] = { json };
  }
}

/** Mostly an agent that the project or the user defines, since a call to an unknown agent starts nothing. */
function subagentToStart(random, files, { cwd, config }) {
  const isDefined = (name) => [`${cwd}/.claude`, config].some((folder) => `${folder}/agents/${name}.md` in files);
  const defined = AGENT_NAMES.filter(isDefined);
  if (random.chance(0.15)) return `${random.pick(PLUGIN_NAMES)}:${random.pick(AGENT_NAMES)}`;
  return random.pick([...defined, ...defined, ...defined, 'general-purpose']);
}

export function randomSetup(seed) {
  let markers = 0;
  const random = { ...randomFrom(seed), mark: () => `MARK_${++markers}` };
  const { pick, chance } = random;
  const { testCase, places } = randomTree(random);
  const plugins = randomPlugins(random, places);
  const files = {
    ...testCase.files,
    ...definitions(random, places),
    ...(chance(0.08) && manySkills(random, pick([places.config, `${places.cwd}/.claude`]))),
    ...agentMemory(random, places),
    ...plugins.files,
    ...(chance(0.08) && { [`${places.cwd}/.mcp.json`]: { json: { mcpServers: mcpServers(random) } } }),
  };
  addSettings(random, files, places, plugins.enabled);

  const model = chance(0.15) ? ['--model', pick(['claude-haiku-4-5', 'claude-sonnet-4-6', 'claude-opus-4-7'])] : [];
  const mode = chance(0.02) ? ['--safe-mode'] : [];
  const subagent = subagentToStart(random, files, places);
  const input = { subagent_type: subagent, description: 'task', prompt: 'go', run_in_background: false };
  const [launch, reads] = testCase.steps;
  return {
    about: `Random set-up ${seed}.`,
    context: true,
    ...testCase,
    args: [...testCase.args, ...plugins.args, ...model, ...mode],
    files,
    // A Read that fails does not wait for the skills that it finds, so one more prompt collects them.
    steps: [launch, { tools: [{ tool: 'Agent', input }] }, reads, {}],
  };
}
