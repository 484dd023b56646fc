import { PipelineParser } from './pipelines.js';
import { DASH, PowerShellSyntaxError, tokenInAnyCase, WORD_END } from './scanner.js';
import { VARIABLE } from './strings.js';
import type { Node, ScriptBlock } from './tree.js';

const keyword = (names: string): RegExp => tokenInAnyCase(`(?:${names})${WORD_END}`);
const BLOCK_KEYWORD = keyword('if|foreach|for|while|do|switch|try|trap|function|filter|class|enum');
const NAMED_BLOCK = /(?:begin|process|end|clean|dynamicparam)(?=\s*\{)/iy;
const FLOW_KEYWORD = keyword('return|throw|exit|break|continue');
const ELSE_IF = keyword('elseif');
const ELSE = keyword('else');
const LOOP_END = keyword('while|until');
const CATCH = tokenInAnyCase('catch(?=[\\s[{])');
const FINALLY = keyword('finally');
const SWITCH_OPTION = tokenInAnyCase(`${DASH}[a-z]+`);
const STATEMENT_END = /[\r\n;)}]|&(?!&)|$/y;

class ScriptParser extends PipelineParser {
  isValid = true;

  script(): ScriptBlock {
    const parameters = this.recovering(() => this.parameterBlock()) ?? [];
    return { type: 'block', parameters, body: this.statementsUntil(''), source: this.source };
  }

  protected statementsUntil(close: string): Node[] {
    const body: Node[] = [];
    for (;;) {
      do this.skipLines();
      while (this.take(';'));
      if (this.next === close || this.next === '') break;
      const statement = this.recovering(() => this.statement());
      if (!statement) continue;
      body.push(statement);
      const needsSeparator = this.source[this.at - 1] !== '}' && statement.type !== 'loop';
      this.skipSpace();
      if (needsSeparator && this.peek(STATEMENT_END) === undefined) this.isValid = false;
      this.take(/&(?!&)/y);
    }
    if (this.take(close) === undefined) this.isValid = false;
    return body;
  }

  /** After a syntax error, parsing goes on at the next command, so that the rest of the line is still checked. */
  private recovering<Result>(parse: () => Result): Result | undefined {
    const start = this.at;
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof PowerShellSyntaxError)) throw error;
      this.isValid = false;
      this.at = Math.min(Math.max(this.at, start + 1), this.source.length);
      this.take(/[^\r\n;|&)}]*[|&]*/y);
      return undefined;
    }
  }

  protected statement(): Node {
    return this.nested(() => {
      this.skipLines();
      this.take(/:\w+\s+/y);
      const name = this.take(BLOCK_KEYWORD)?.toLowerCase();
      if (name) return this.blockStatement(name);
      if (this.take(NAMED_BLOCK)) return { type: 'sequence', body: this.body() };
      if (this.take(/using[ \t]+namespace[ \t][^\r\n;]*/iy)) return { type: 'sequence', body: [] };
      const flow = this.take(FLOW_KEYWORD)?.toLowerCase();
      if (!flow) return this.pipelineChain();
      if (flow === 'break' || flow === 'continue') this.takeAfterSpace(/\w+/y);
      this.skipSpace();
      const hasValue = this.next === '&' || this.peek(STATEMENT_END) === undefined;
      return hasValue ? this.pipelineChain() : { type: 'sequence', body: [] };
    });
  }

  private blockStatement(name: string): Node {
    switch (name) {
      case 'if':
        return this.ifStatement();
      case 'foreach':
        return this.foreachStatement();
      case 'for':
      case 'while':
        return { type: 'loop', body: [this.condition(), ...this.body()] };
      case 'do': {
        const body = this.body();
        this.expectAfterLines(LOOP_END);
        return { type: 'loop', body: [...body, this.condition()] };
      }
      case 'switch':
        return this.switchStatement();
      case 'try':
        return this.tryStatement();
      case 'trap':
        return { type: 'branches', conditions: [], bodies: [[], this.handler()] };
      case 'function':
      case 'filter':
        return this.functionStatement();
      default:
        // The methods of a class are not followed. A call of one counts as an unknown command.
        this.expect(/[^{]*/y);
        this.takeBalanced('{', '}');
        return { type: 'sequence', body: [] };
    }
  }

  private condition(): Node {
    this.expectAfterLines('(');
    return { type: 'group', body: this.statementsUntil(')') };
  }

  private body(): Node[] {
    this.expectAfterLines('{');
    return this.statementsUntil('}');
  }

  private ifStatement(): Node {
    const conditions: Node[] = [];
    const bodies: Node[][] = [];
    do {
      conditions.push(this.condition());
      bodies.push(this.body());
    } while (this.takeAfterLines(ELSE_IF));
    bodies.push(this.takeAfterLines(ELSE) ? this.body() : []);
    return { type: 'branches', conditions, bodies };
  }

  private foreachStatement(): Node {
    this.expectAfterLines('(');
    const variable = this.expectAfterLines(VARIABLE).replace(/[${}]/g, '');
    this.expectAfterLines(/in\b/iy);
    const items: Node = { type: 'group', body: this.statementsUntil(')') };
    return { type: 'foreach', variable, items, body: this.body() };
  }

  private switchStatement(): Node {
    while (this.takeAfterLines(SWITCH_OPTION));
    this.skipLines();
    const items = this.argumentValue();
    this.expectAfterLines('{');
    const conditions: Node[] = [];
    const bodies: Node[][] = [];
    while (!this.takeAfterLines('}')) {
      this.skipLines();
      const condition = this.argumentValue();
      conditions.push(condition.type === 'block' ? { type: 'group', body: condition.body } : condition);
      bodies.push(this.body());
      this.takeAfterLines(';');
    }
    // Which clause gets which value is not followed, so `$_` is unknown.
    const anyItem: Node = { type: 'operation', operator: 'switch', operands: [items] };
    const clauses: Node = { type: 'branches', conditions, bodies: [...bodies, []] };
    return { type: 'foreach', variable: '_', items: anyItem, body: [clauses] };
  }

  private tryStatement(): Node {
    const body = this.body();
    const handlers: Node[][] = [];
    while (this.takeAfterLines(CATCH)) handlers.push(this.handler());
    const cleanup = this.takeAfterLines(FINALLY) ? this.body() : [];
    const caught: Node[] = handlers.length > 0 ? [{ type: 'branches', conditions: [], bodies: [[], ...handlers] }] : [];
    return { type: 'sequence', body: [...body, ...caught, ...cleanup] };
  }

  /** The body of a `catch` or a `trap`, after its types of exception. */
  private handler(): Node[] {
    this.take(/[\s,\w.[\]]*/y);
    return this.body();
  }

  private functionStatement(): Node {
    const name = this.expectAfterLines(/[^\s({]+/y).replace(/^(?:global|script|local|private):/i, '');
    const parameters = this.takeAfterLines('(') ? this.restOfParameters() : undefined;
    const block = this.scriptBlock();
    return { type: 'function', name, block: parameters ? { ...block, parameters } : block };
  }
}

/**
 * Parses PowerShell 5.1 or 7. With a syntax error, `isValid` is false and the script has the other statements.
 * @throws {RangeError} if the source is nested too deeply.
 */
export function parseScript(source: string): { script: ScriptBlock; isValid: boolean } {
  const parser = new ScriptParser(source);
  const script = parser.script();
  return { script, isValid: parser.isValid };
}
