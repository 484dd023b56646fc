// For scripts that run in Node for Windows: writes files, runs briefed, and drives claude.exe.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bytesOf } from '../rig/sandbox.mjs';

const { bin } = JSON.parse(readFileSync('C:\\briefed\\package.json', 'utf8'));
const DRIVE_SCRIPT = fileURLToPath(new URL('../rig/drive.mjs', import.meta.url));

/** The files that make a folder a repository, for tests that do not run git. */
export const REPOSITORY = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  '.git/objects/.keep': '',
  '.git/refs/.keep': '',
  '.git/config': '[remote "origin"]\n\turl = https://example.com/team/shop.git\n',
};

/** Writes `files`, whose paths are absolute or relative to `root`, and whose contents are as in a case. */
export function writeFiles(root, files) {
  mkdirSync(root, { recursive: true });
  for (const [name, spec] of Object.entries(files)) {
    const path = resolve(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytesOf(spec));
  }
}

/** Runs the built command. `options` are those of `spawnSync`. With `--json`, the result has the parsed output as `json`. */
export function briefed(cwd, args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join('C:\\briefed', bin.briefed), ...args], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    ...options,
  });
  return { status, stdout, stderr, json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined };
}

/** Drives claude.exe through the `steps` of a case, and returns its `requests`, `events`, `output` and `stderr`. */
export function session({ cwd, env, args, steps = [{}] }) {
  rmSync('C:\\out\\raw.json', { force: true });
  writeFileSync('C:\\out\\case.json', JSON.stringify({ args, steps }));
  const { status, error, stderr } = spawnSync(process.execPath, [DRIVE_SCRIPT], {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 300_000,
  });
  if (status !== 0) throw new Error(`The session did not finish: ${error ?? stderr}`);
  return JSON.parse(readFileSync('C:\\out\\raw.json', 'utf8'));
}
