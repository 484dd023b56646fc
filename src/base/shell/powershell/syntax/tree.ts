// The syntax tree of PowerShell. It keeps what decides which commands run and with which arguments.

/** A string, a number, an unquoted word or the text after `--%`. */
export interface Text {
  type: 'text';
  parts: (string | Node)[];
  kind: 'quoted' | 'bare' | 'number' | 'verbatim';
}

export interface ScriptBlock {
  type: 'block';
  parameters: DeclaredParameter[];
  body: Node[];
  /** The text between the braces. */
  source: string;
}

export interface DeclaredParameter {
  name: string;
  isSwitch: boolean;
  /** True for `ValueFromRemainingArguments`. */
  takesRest: boolean;
  initial?: Node;
}

/** `-Name`, `-Name:value` or a value by itself. */
export interface Argument {
  /** As written, with its dash and without its colon. */
  parameter?: string;
  value?: Node;
}

/** How `a, b` is written in a command, which decides the arguments that a program gets. */
export interface WrittenList {
  source: string;
  /** Each comma with the white space around it. */
  gaps: string[];
}

export interface Redirection {
  operator: '>' | '>>' | '>&';
  descriptor?: number;
  target: Node;
}

export interface Command {
  type: 'command';
  /** True after the `.` operator, which runs a script block in the current scope. */
  isDotSourced: boolean;
  name: Node;
  args: Argument[];
  redirections: Redirection[];
}

/** A property, or with `args` the call of a method. */
export interface Member {
  type: 'member';
  target: Node;
  name: Node;
  args?: Node[];
}

export type Node =
  | Text
  | ScriptBlock
  | Command
  | Member
  | { type: 'variable'; name: string; isSplat?: boolean }
  /** Values with commas between them. */
  | { type: 'list'; items: Node[]; written?: WrittenList }
  /** `(...)`, `$(...)` or `@(...)`, whose output is captured. */
  | { type: 'group'; body: Node[]; isList?: boolean }
  | { type: 'table'; entries: [Node, Node][] }
  | { type: 'typeName'; name: string }
  | { type: 'cast'; name: string; operand: Node }
  /** The operator is in lower case. An index is the operator `[`. */
  | { type: 'operation'; operator: string; operands: Node[] }
  | { type: 'assignment'; target: Node; operator: string; value: Node }
  | { type: 'redirected'; value: Node; redirections: Redirection[] }
  | { type: 'pipeline'; stages: Node[] }
  | { type: 'sequence'; body: Node[] }
  /** At most one body runs. An empty body stands for the case in which nothing does. */
  | { type: 'branches'; conditions: Node[]; bodies: Node[][] }
  | { type: 'foreach'; variable: string; items: Node; body: Node[] }
  | { type: 'loop'; body: Node[] }
  | { type: 'function'; name: string; block: ScriptBlock };

export function plainText(text: string, kind: Text['kind'] = 'bare'): Text {
  return { type: 'text', parts: [text], kind };
}
