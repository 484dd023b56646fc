import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import { VERSION } from '../../conformance/rig/observation.mjs';
import { bytesOf } from '../../conformance/rig/sandbox.mjs';
import { createMachine, isSetUp, linuxPath, runScript } from '../../conformance/windows/wine.mjs';
import { needs, needsThat } from './needs.js';

/** Skips the tests of the enclosing block when Wine is not set up, or fails them under CI=true. */
export function needsWine() {
  needs('bwrap');
  needsThat('Wine, which conformance/windows/setup unpacks,', isSetUp(), { linuxOnly: true });
}

/** A new Windows machine under Wine, which is removed after the test. Its user's home is C:\users\dev. */
export function windowsMachine() {
  const machine = createMachine();
  onTestFinished(() => rmSync(machine, { recursive: true, force: true }));
  const path = (windowsPath) => linuxPath(machine, windowsPath);
  return {
    /** Where a path on drive C: is on Linux. */
    path,
    /** Writes files by their absolute Windows paths. A content is a Buffer, or as in a case. */
    write(files) {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(path(name)), { recursive: true });
        writeFileSync(path(name), Buffer.isBuffer(content) ? content : bytesOf(content));
      }
    },
    read: (name) => readFileSync(path(name), 'utf8'),
    /** Returns what the default export of `script` returns for `input` in Node for Windows. See `runScript`. */
    run: (script, input?, options = {}) => runScript(machine, script, input, { version: VERSION, ...options }).result,
  };
}
