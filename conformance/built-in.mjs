// Measures Claude Code's own part of the first request, in briefed's estimated tokens. See docs/conformance.md.
// node conformance/built-in.mjs MODEL... [--version VERSION] [--windows]
import { parseArgs } from 'node:util';
import { isSubagent, requestsOf, run, VERSION } from './rig/observation.mjs';
import { sectionsOf, textsOf } from './rig/request.mjs';
import { tokensOf } from './rig/tokens.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { version: { type: 'string', default: VERSION }, windows: { type: 'boolean' } },
});

function partsOf(request) {
  const sections = sectionsOf(request);
  const isListing = ({ type }) => type === 'skills' || type === 'agents';
  return [
    textsOf(request.system),
    [JSON.stringify(request.tools.filter((tool) => !tool.defer_loading))],
    sections.filter(isListing).map(({ text }) => text),
    sections.filter((section) => !isListing(section)).map(({ text }) => text),
  ].map((texts) => tokensOf(texts, request.model));
}

const input = { subagent_type: 'a', description: 'task', prompt: 'go', run_in_background: false };

function firstRequests(model) {
  const args = ['--model', model];
  // A Windows case has no shell to define a subagent with, so only the main agent is measured there.
  if (values.windows) {
    const { raw } = run({ platform: 'windows', cwd: 'C:\\repo', files: { 'C:/repo/a.txt': '' }, args }, values);
    return { main: requestsOf(raw, 0)[0] };
  }
  // The subagent is defined only after the first launch, so that the main agent's request is that of an empty project.
  const shell = "mkdir -p .claude/agents; printf -- '---\\nname: a\\ndescription: x\\n---\\nx' > .claude/agents/a.md";
  const steps = [{}, { shell, restart: [], tools: [{ tool: 'Agent', input }] }];
  const { raw } = run({ args, steps }, values);
  return { main: requestsOf(raw, 0)[0], subagent: requestsOf(raw, 1).find(isSubagent) };
}

console.log('| Model | Agent | Prompt | Tools | Skills and agents | Other | Total |\n|---|---|--:|--:|--:|--:|--:|');
for (const model of positionals) {
  for (const [agent, { body }] of Object.entries(firstRequests(model))) {
    const parts = partsOf(body);
    const figures = [...parts, parts.reduce((sum, part) => sum + part)].map((figure) => figure.toLocaleString('en'));
    console.log(`| ${model} | ${agent} | ${figures.join(' | ')} |`);
  }
}
