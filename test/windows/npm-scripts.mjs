// Runs in Node for Windows: the other end of scripts/test-windows.mjs.
import { spawnSync } from 'node:child_process';

const NPM = 'C:\\nodejs\\node_modules\\npm\\bin\\npm-cli.js';
// The packages were installed on Linux, so npm has no vitest.cmd to start.
const VITEST = 'node_modules/vitest/vitest.mjs';
// node_modules is read-only, so Vitest may keep nothing there. Under Wine, threads start much sooner than processes.
const VITEST_FLAGS = ['--configLoader=native', '--no-cache', '--pool=threads'];

export default function runNpmScripts({ cwd, vitestArgs }) {
  const env = { ...process.env, NO_COLOR: '1', npm_config_update_notifier: 'false' };
  const node = (...args) => spawnSync(process.execPath, args, { cwd, env, stdio: 'inherit' }).status ?? 1;
  return node(NPM, 'start') || node(VITEST, 'run', '--project=fast', ...VITEST_FLAGS, ...vitestArgs);
}
