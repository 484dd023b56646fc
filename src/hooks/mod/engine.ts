// The part of Claude Code's interface for mods that briefed uses. A file that needs more extends `Engine` itself.

interface ProcessRequest {
  argv: string[];
  cwd: string;
  /** These variables are laid over Claude Code's own. */
  env: Record<string, string>;
}

interface ProcessOutput {
  stream: 'stdout' | 'stderr';
  text: string;
}

export type SettingsSource = 'policy' | 'flag' | 'local' | 'project' | 'user';

/** Claude Code reads the module's source, and requires each use to be spelled `$.noun.method(...)`. */
export interface Engine {
  clock: { after(ms: number, callback: () => void): unknown };
  env: { get(name: string): Promise<string | undefined> };
  http: {
    fetch(url: string, init: { method: string; socketPath: string; body: string }): Promise<{ text: string }>;
  };
  process: {
    spawn(request: ProcessRequest): AsyncGenerator<ProcessOutput>;
    /** 2.1.300 lacks this method and the three below. */
    open(request: ProcessRequest): Promise<{ token: unknown }>;
    send(args: { token: unknown; text: string }): Promise<void>;
    read(args: { token: unknown }): Promise<ProcessOutput | { exit: unknown }>;
    close(args: { token: unknown }): Promise<void>;
  };
  session: {
    id(): Promise<string>;
    cwd(): Promise<string>;
    root(): Promise<string>;
    version(): Promise<{ version: string }>;
  };
  settings: { read(args: { source: SettingsSource }): Promise<Record<string, unknown> | undefined> };
  ui: { log(text: string): void };
}

/** Passes an event on to other mods, and then to Claude Code. */
export interface Next<Event, Result> {
  (event: Event): Promise<Result>;
  /** The event's name. */
  event: string;
}

/** In a `.catch`, `next` repeats the result of an earlier call, and does not run anything twice. */
export interface CaughtNext<Event, Result> extends Next<Event, Result> {
  called: boolean;
  error: { kind: 'throw' | 'timeout'; message?: string };
}

type Handler<Event, Result, Host, Continue> = ($: Host, event: Event, next: Continue) => Result | Promise<Result>;

interface Registration<Event, Result, Host> {
  catch(handler: Handler<Event, Result, Host, CaughtNext<Event, Result>>): void;
}

export interface On {
  <Event, Result, Host extends Engine = Engine>(
    event: string,
    handler: Handler<Event, Result, Host, Next<Event, Result>>,
  ): Registration<Event, Result, Host>;
  <Event, Result, Host extends Engine = Engine>(
    event: string,
    matcher: object,
    handler: Handler<Event, Result, Host, Next<Event, Result>>,
  ): Registration<Event, Result, Host>;
}
