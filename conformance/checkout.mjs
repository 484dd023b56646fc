// Measures the text that a checkout's set-up adds to the real first request, and compares it with `context` of the built
// briefed. See docs/conformance.md.
// node conformance/checkout.mjs DIR... [--version VERSION] [--lines]
import { realpathSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { builtInListing, requestsOf, run, VERSION } from './rig/observation.mjs';
import { briefed } from './rig/product.mjs';
import { isBuiltIn, isListing, sectionsOf, sourcesIn, textsOf } from './rig/request.mjs';
import { layOut } from './rig/sandbox.mjs';
import { tokensOf } from './rig/tokens.mjs';
import { without } from './rig/without.mjs';

const TOLERANCE = 0.03;
const RUN_TIME_SECTIONS = ['hook', 'mcp', 'servers'];
/** The lines that Claude Code puts around the set-up's texts. */
const WRAPPER =
  /^(?:Codebase and user instructions are |Contents of [/<].*:$|# Output Style: |.* output style is active\.|You are an interactive agent |You are Claude Code, )/;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { version: { type: 'string', default: VERSION }, lines: { type: 'boolean' } },
});
const { version } = values;
const packageDir = fileURLToPath(new URL('..', import.meta.url));

const linesOf = (texts) => texts.flatMap((text) => text.split('\n').flatMap((line) => line.trim() || []));
const size = (lines) => lines.reduce((sum, line) => sum + line.length, 0);
const firstRequest = (testCase, mounts) => requestsOf(run(testCase, { version, mounts }).raw, 0)[0].body;

/** The lines of a request, without git's status and the built-in skills and agents, which a full listing cuts short. */
function linesOfRequest(request) {
  const sections = sectionsOf(request).filter(({ type }) => type !== 'git');
  const texts = [...textsOf(request.system), ...sections.map(({ text }) => text)];
  const builtIn = builtInListing(version, request.model);
  const listed = sourcesIn(request).filter((source) => isListing(source) && isBuiltIn(source, builtIn));
  return without(linesOf(texts), linesOf(listed.map(({ text }) => text)));
}

/** The estimated tokens of a request, without its tools and the sections that only a session can tell. */
function tokensOfRequest(request) {
  const texts = [...textsOf(request.system), ...request.messages.flatMap(({ content }) => textsOf(content))];
  const left = sectionsOf(request).filter(({ type }) => type === 'git' || RUN_TIME_SECTIONS.includes(type));
  const rest = left.reduce((whole, { text }) => whole.replace(text, ''), texts.join('\n'));
  return tokensOf([rest], request.model);
}

const emptyRequests = new Map();

function requestOfEmptyProject(model) {
  if (!emptyRequests.has(model))
    emptyRequests.set(model, firstRequest({ args: ['--model', model], setup: ['git init -q /repo'] }));
  return emptyRequests.get(model);
}

function explain(mounts) {
  const dir = layOut({});
  try {
    const args = ['explain', '--json', '--text', '--client', version];
    const { status, stdout, stderr } = briefed(packageDir, dir, {}, args, mounts);
    if (status !== 0) throw new Error(`explain exited ${status}: ${stderr}`);
    return JSON.parse(stdout);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function measure(checkout) {
  const mounts = { '/repo': realpathSync(checkout) };
  const request = firstRequest({}, mounts);
  const empty = requestOfEmptyProject(request.model);
  const { context, tokens, breakdown } = explain(mounts);
  // A line with only a built-in skill's name was removed from the request, though a skill of the checkout may have that name.
  const builtInNames = builtInListing(version, request.model).map(({ name }) => `- ${name}`);
  const predicted = without(linesOf(context.map(({ text = '' }) => text)), builtInNames);
  const hasBuiltInStyle = context.some(({ kind, text }) => kind === 'output-style' && text === undefined);
  const hasNoText = ({ type }) => RUN_TIME_SECTIONS.includes(type) || (type === 'style' && hasBuiltInStyle);
  const withoutText = linesOf(
    sectionsOf(request)
      .filter(hasNoText)
      .map(({ text }) => text),
  );
  const added = without(without(linesOfRequest(request), withoutText), linesOfRequest(empty));
  const headings = without(added, predicted).filter((line) => WRAPPER.test(line));
  return {
    authored: without(added, headings),
    predicted,
    withoutText,
    addedTokens: tokensOfRequest(request) - tokensOfRequest(empty),
    predictedTokens: tokens.total + breakdown.headings,
  };
}

/** The real size, the predicted one, and their difference in percent. */
function compared(real, predicted) {
  if (Math.abs(predicted - real) > TOLERANCE * real) process.exitCode = 1;
  // Rounding before `toFixed` keeps a tiny negative difference from printing as -0.0%.
  const percent = real === predicted ? 0 : Math.round((predicted / real - 1) * 1000) / 10;
  return [real, predicted, `${percent.toFixed(1)}%`];
}

console.log(
  '| Checkout | Text added | `context` | Difference | Left out | Tokens added | Total and headings | Difference |',
);
console.log('|---|--:|--:|--:|--:|--:|--:|--:|');
for (const checkout of positionals) {
  const { authored, predicted, withoutText, addedTokens, predictedTokens } = measure(checkout);
  const cells = [
    ...compared(size(authored), size(predicted)),
    size(withoutText),
    ...compared(addedTokens, predictedTokens),
  ];
  console.log(`| ${basename(checkout)} | ${cells.map((cell) => cell.toLocaleString('en')).join(' | ')} |`);
  if (!values.lines) continue;
  for (const line of without(authored, predicted)) console.log(`  sent only:      ${JSON.stringify(line)}`);
  for (const line of without(predicted, authored)) console.log(`  predicted only: ${JSON.stringify(line)}`);
}
