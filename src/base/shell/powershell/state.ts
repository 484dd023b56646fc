import { isOnWindows, ShellState } from '../state.js';
import { literalWord } from '../words.js';
import type { ScriptBlock } from './syntax/tree.js';
import { someOf, textOf, unknownItem, type Value } from './values.js';

/** What a PowerShell process shares between all its branches. */
interface Process {
  isWindows: boolean;
  /** .NET resolves a relative path from here, whatever `Set-Location` has done. */
  startFolder: string | undefined;
  /** By name in lower case. */
  functions: Map<string, ScriptBlock>;
  aliases: Map<string, string>;
}

const CONSTANTS = new Map<string, Value>([
  ['null', []],
  ['true', [{ ...literalWord('True'), truth: true }]],
  ['false', [{ ...literalWord('False'), truth: false }]],
]);

function keyOf(name: string): string {
  const key = name.toLowerCase().replace(/^(?:global|script|local|private|using|variable):/, '');
  if (key.startsWith('env:')) return `env:${name.slice(4).toUpperCase()}`;
  return key === 'psitem' ? '_' : key;
}

/** The location and variables of PowerShell at one point of a script. A variable that is not listed is unknown. */
export class PowerShellState {
  private constructor(
    readonly process: Process,
    public cwd: string | undefined,
    private variables: Map<string, Value>,
    readonly locationStack: (string | undefined)[],
  ) {}

  /** A new process, whose environment is the variables of the shell that starts it. */
  static startedFrom({ cwd, variables }: ShellState): PowerShellState {
    const isWindows = isOnWindows(cwd);
    const state = new PowerShellState(
      { isWindows, startFolder: cwd, functions: new Map(), aliases: new Map() },
      cwd,
      new Map(),
      [],
    );
    for (const [name, text] of variables) state.set(`env:${name}`, [literalWord(text)]);
    const home = state.variables.get('env:HOME');
    if (home) state.set('HOME', home);
    if (home && isWindows) state.set('env:USERPROFILE', home);
    return state;
  }

  /** The folder and environment of a program that PowerShell starts. */
  forProgram(): ShellState {
    const environment = new Map<string, string>();
    for (const [key, value] of this.variables) {
      const text = key.startsWith('env:') ? textOf(value) : undefined;
      if (text !== undefined) environment.set(key.slice(4), text);
    }
    return new ShellState(this.cwd, environment);
  }

  get location(): Value {
    return [this.cwd === undefined ? unknownItem('$PWD') : { ...literalWord(this.cwd), isFile: true }];
  }

  get(name: string): Value | undefined {
    const key = keyOf(name);
    return key === 'pwd' ? this.location : (CONSTANTS.get(key) ?? this.variables.get(key));
  }

  set(name: string, value: Value | undefined): void {
    if (value) this.variables.set(keyOf(name), value);
    else this.variables.delete(keyOf(name));
  }

  copy(): PowerShellState {
    return new PowerShellState(this.process, this.cwd, new Map(this.variables), [...this.locationStack]);
  }

  /** A copy for code that runs under a condition, which may hold for only some of the files in a variable. */
  forBranch(): PowerShellState {
    const branch = this.copy();
    for (const [key, value] of this.variables)
      if (value.some(({ glob }) => glob)) branch.variables.set(key, value.map(someOf));
    return branch;
  }

  /** Runs a function. The location and the environment outlast it, and so does an assignment to `$script:name`. */
  inNewScope<Result>(run: () => Result, outlasting: ReadonlySet<string>): Result {
    const outer = new Map(this.variables);
    const result = run();
    const kept = [...outer.keys(), ...this.variables.keys()].filter((key) => key.startsWith('env:'));
    const values = [...kept, ...outlasting].map((name) => [name, this.get(name)] as const);
    this.variables = outer;
    for (const [name, value] of values) this.set(name, value);
    return result;
  }

  /** Forgets whatever differs in a branch that may or may not have run. Returns true if anything did. */
  merge(branch: PowerShellState): boolean {
    const changed = [...this.variables].filter(([key, value]) => branch.variables.get(key) !== value);
    for (const [key] of changed) this.variables.delete(key);
    const hasMoved = branch.cwd !== this.cwd;
    if (hasMoved) this.cwd = undefined;
    return hasMoved || changed.length > 0;
  }
}
