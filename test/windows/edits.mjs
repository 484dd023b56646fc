// Runs in Node for Windows, for edits.slow.test.ts.
import { briefed, REPOSITORY, writeFiles } from '../../conformance/windows/session.mjs';

/** Runs each command from a spelling of the project's folder that is not the disk's, and returns its errors. */
export default function runCommands({ files, commands }) {
  writeFiles('C:\\My Work\\Café', { ...REPOSITORY, ...files });
  return commands.map((args) => briefed('c:\\my work\\café', args).stderr);
}
