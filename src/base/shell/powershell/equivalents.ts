import { posix } from 'node:path';
import { literalWord } from '../words.js';
import type { BoundParameters } from './binding.js';
import { READ_ONLY_CMDLETS, SIGNATURES } from './cmdlets.js';
import { filePath, givenPaths, joinPath, parentOf, selectedPaths } from './paths.js';
import type { PowerShellState } from './state.js';
import { type Item, someOf, textOf, unknownItem, type Value } from './values.js';

// Gives each cmdlet as the POSIX command that does the same to files, so that one analysis serves both shells.

export interface CmdletUse {
  name: string;
  bound: BoundParameters;
  /** What the pipeline gives the cmdlet. */
  input: Value | undefined;
  state: PowerShellState;
}

type Translation = (use: CmdletUse) => Value;

export function posixCommand(start: string, ...operands: Value[]): Value {
  return [...start.split(' ').map(literalWord), ...operands.flat()];
}

function pathsOf({ bound, state, input }: CmdletUse): Value {
  return selectedPaths(givenPaths(bound, state, input) ?? [], bound);
}

function literalPaths({ bound, state }: CmdletUse, parameter: string): Value | undefined {
  return bound.get(parameter)?.flatMap((item) => filePath(item, state));
}

function flagsOf({ bound }: CmdletUse): Value {
  return [...(bound.has('Recurse') ? ['-r'] : []), ...(bound.has('Force') ? ['-f'] : [])].map(literalWord);
}

function transfer(program: string): Translation {
  return (use) =>
    posixCommand(program, flagsOf(use), pathsOf(use), literalPaths(use, 'Destination') ?? [literalWord('.')]);
}

function rename(use: CmdletUse): Value {
  const paths = pathsOf(use);
  const [path] = paths;
  const [name = unknownItem()] = literalPaths(use, 'NewName') ?? [];
  if (!path || paths.length > 1) return posixCommand('mv', paths, [unknownItem()]);
  // The new name may repeat the file's folder, but cannot name another one.
  const target = joinPath(parentOf(someOf(path)), { ...name, text: posix.basename(name.text) });
  return posixCommand('mv -T', [path, target]);
}

function create(use: CmdletUse): Value {
  const [name] = literalPaths(use, 'Name') ?? [];
  const given = literalPaths(use, 'Path') ?? (name ? [literalWord('.')] : [unknownItem()]);
  const paths = name ? given.map((folder) => joinPath(folder, name)) : given;
  const isFolder = /^(?:d|container)/i.test(textOf(use.bound.get('ItemType')) ?? '');
  return posixCommand(isFolder ? 'mkdir' : 'touch', paths);
}

const writeContent: Translation = (use) => posixCommand('tee', pathsOf(use));

/** For the cmdlets whose input is the data to write, and never a path. */
const writeInput: Translation = (use) => writeContent({ ...use, input: undefined });

function download(use: CmdletUse): Value {
  const output = literalPaths(use, 'OutFile');
  return posixCommand('curl', use.bound.get('Uri') ?? [], output?.length ? posixCommand('-o', output) : []);
}

function expandArchive(use: CmdletUse): Value {
  const folderFor = (archive: Item): Item => ({ ...archive, text: posix.parse(archive.text).name });
  const folders = literalPaths(use, 'DestinationPath') ?? pathsOf(use).map(someOf).map(folderFor);
  return posixCommand(
    'tee',
    folders.map((folder) => joinPath(folder, unknownItem('$_'))),
  );
}

function compressArchive(use: CmdletUse): Value {
  const withExtension = (path: Item): Item => (posix.extname(path.text) ? path : { ...path, text: `${path.text}.zip` });
  return posixCommand('tee', (literalPaths(use, 'DestinationPath') ?? []).map(withExtension));
}

/** The cmdlets that are the usual way to do what the POSIX command does. A ban on that command covers them. */
const COUNTERPARTS: Record<string, Translation> = {
  'Remove-Item': (use) => posixCommand('rm', flagsOf(use), pathsOf(use)),
  'Copy-Item': transfer('cp'),
  'Move-Item': transfer('mv'),
  'Rename-Item': rename,
  'New-Item': create,
  'Tee-Object': writeInput,
  'Get-Content': (use) => posixCommand('cat', pathsOf(use)),
  'Get-ChildItem': ({ bound, state }) => posixCommand('ls', givenPaths(bound, state) ?? []),
  'Get-Location': () => posixCommand('pwd'),
  'Set-Location': (use) => posixCommand('cd', pathsOf(use)),
  'Push-Location': (use) => posixCommand('pushd', pathsOf(use)),
  'Pop-Location': () => posixCommand('popd'),
  'Write-Output': ({ bound }) => posixCommand('echo', bound.get('InputObject') ?? []),
  'Invoke-WebRequest': download,
  'Invoke-RestMethod': download,
  'Stop-Process': ({ bound }) => posixCommand('kill', bound.get('Id') ?? []),
};

const OTHER_WRITERS: Record<string, Translation> = {
  'Set-Content': writeContent,
  'Add-Content': writeContent,
  'Clear-Content': writeContent,
  'Out-File': writeInput,
  'Export-Csv': writeInput,
  'Export-Clixml': writeInput,
  'Export-Alias': writeInput,
  'Export-FormatData': writeInput,
  'Start-Transcript': ({ bound, state }) => posixCommand('tee', givenPaths(bound, state) ?? [unknownItem()]),
  'Expand-Archive': expandArchive,
  'Compress-Archive': compressArchive,
};

/** The POSIX command that a person would write in place of the cmdlet, if there is one. */
export function counterpartOf(use: CmdletUse): Value | undefined {
  return COUNTERPARTS[use.name]?.(use);
}

/** A command that changes the same files as the cmdlet. A cmdlet whose effects are unknown keeps its own name. */
export function equivalentOf(use: CmdletUse): Value {
  const { name, bound } = use;
  if (bound.has('WhatIf')) return posixCommand('true');
  const changesNothing = name in SIGNATURES || READ_ONLY_CMDLETS.includes(name);
  return counterpartOf(use) ?? OTHER_WRITERS[name]?.(use) ?? posixCommand(changesNothing ? 'true' : name);
}
