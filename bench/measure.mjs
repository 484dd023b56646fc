import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

function run(args, options) {
  const start = performance.now();
  const result = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: 1 << 30, ...options });
  if (result.status !== 0 && result.status !== 1) throw new Error(`${args.join(' ')} failed: ${result.stderr}`);
  return { ...result, ms: performance.now() - start };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Runs Node with `args` in turn with `node -e 0`, after one run to warm the disk's cache, and compares the medians.
 * `prepare` comes before each pair, and is not timed.
 */
export function timesNode(args, options, runs = 21) {
  const { stdout } = run(args, options);
  const pairs = Array.from({ length: runs }, () => [run(['-e', '0'], options).ms, run(args, options).ms]);
  const ms = median(pairs.map(([, own]) => own));
  return { ms, ratio: ms / median(pairs.map(([bare]) => bare)), stdout };
}

export function peakMegabytes(args, options) {
  return (
    Number(
      run(['--import', REPORT_MEMORY, ...args], options)
        .stderr.trim()
        .split('\n')
        .at(-1),
    ) / 1024
  );
}

/** Prints a figure beside its limit. A figure past it makes the run fail. */
export function report(name, value, unit, limit, remark = '') {
  const missed = !(value <= limit);
  if (missed) process.exitCode = 1;
  console.log(
    `${name.padEnd(44)}${value.toFixed(2).padStart(8)} ${unit.padEnd(12)} at most ${String(limit).padEnd(5)} ${missed ? 'MISSED' : 'ok'}  ${remark}`,
  );
}

/** Prints a figure that has no limit, and serves to size a collector. */
export function inform(name, value, unit) {
  console.log(`${name.padEnd(44)}${value.toFixed(0).padStart(8)} ${unit}`);
}

/** Stops a benchmark whose command gave a wrong answer, as its time would mean nothing. */
export function confirm(what, actual, expected) {
  if (actual !== expected) throw new Error(`${what}: ${actual}, not ${expected}`);
}
