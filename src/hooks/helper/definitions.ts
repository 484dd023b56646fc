import { loaderBundle } from '../../observe/sessions/hook-project.js';
import { recordRewrites } from '../../observe/sessions/record-rewrites.js';
import type { AgentOffer, OfferedAgent } from '../../prove/gate/enforce/definitions/agents.js';
import type * as Definitions from '../../prove/gate/enforce/definitions/index.js';
import type { ClaudeCodeProcess } from '../../prove/gate/enforce/definitions/launch-flags.js';
import type { OfferedCommand } from '../../prove/gate/enforce/definitions/skill-listing.js';
import type { OfferedSkill, SkillCall } from '../../prove/gate/enforce/definitions/skills.js';
import { Enforcer } from '../../prove/gate/enforce/enforcer.js';
import { decideOrOverride } from './override.js';
import type { Session } from './session.js';

// The messages about listings, skills, agents, styles, settings, hooks, MCP servers and other mods.

type Rules = typeof Definitions;

const startedAtMs = Date.now();
let claudeCode: ClaudeCodeProcess | undefined;

/** Runs one decision, and records it. Under an override the answer is `unchanged`, whatever was decided. */
function decide<Answer>(
  session: Session,
  unchanged: Answer,
  decision: (rules: Rules, suppliers: Definitions.Suppliers) => Answer,
): Answer {
  return decideOrOverride(session, unchanged, () => {
    const { call, project, currentProject } = session;
    const rules = loaderBundle<Rules>();
    const enforcer = new Enforcer(call, project);
    claudeCode ??= rules.describeClaudeCode(process.ppid, Number(call.payload.mod_loaded_at ?? startedAtMs));
    const others = currentProject.cwd === project.cwd ? [] : [currentProject];
    const suppliers = new rules.Suppliers({ call, projects: [project, ...others], enforcer, process: claudeCode });
    const answer = decision(rules, suppliers);
    recordRewrites(call, suppliers.rewrites);
    session.notify(enforcer.finish('definition'));
    return answer !== unchanged && enforcer.isOverridden ? unchanged : answer;
  });
}

interface Attachment {
  type: string;
  text: string;
  commands?: OfferedCommand[];
  offers?: AgentOffer[];
}

function enforceAttachment(rules: Rules, suppliers: Definitions.Suppliers, attachment: Attachment): string | null {
  const { type, text, commands = [], offers = [] } = attachment;
  if (type === 'skill_listing') return rules.enforceSkillListing(suppliers, text, commands);
  if (type === 'dynamic_skill') return rules.enforceSkillDiscovery(suppliers, text);
  if (type === 'agent_listing_delta') return rules.enforceAgentListing(suppliers, text, offers);
  if (type === 'output_style_instructions') return rules.enforceStyle(suppliers, text);
  if (type === 'output_style') return rules.enforceStyleReminder(suppliers, text);
  if (type === 'language') return rules.enforceLanguage(suppliers, text);
  return type === 'mcp_instructions_delta' ? rules.enforceMcpInstructions(suppliers, text) : null;
}

export const definitionHandlers = {
  definitionAttachment(session: Session, attachment: Attachment) {
    return decide(session, attachment.text, (rules, suppliers) => enforceAttachment(rules, suppliers, attachment));
  },

  attribution(session: Session, { kind, text, isSet }: { kind: 'commit' | 'pr'; text: string; isSet: boolean }) {
    return decide(session, text, (rules, suppliers) => rules.enforceAttribution(suppliers, kind, text, isSet));
  },

  skillText(session: Session, { offered, calls }: { offered: OfferedSkill; calls: SkillCall[] }) {
    return decide(session, offered.text, (rules, suppliers) => rules.enforceSkill(suppliers, offered, calls));
  },

  mayRunSkillCommand(session: Session, { command, calls }: { command: string; calls: SkillCall[] }) {
    return decide(session, true, (rules, suppliers) => rules.mayRunSkillCommand(suppliers, command, calls));
  },

  skillWithoutCommands(session: Session, call: SkillCall) {
    return decide(session, '', (rules, suppliers) => rules.skillWithoutCommands(suppliers, call));
  },

  workflowScript(session: Session, call: { name?: string; scriptPath?: string; isBuiltIn?: boolean }) {
    return decide(session, undefined, (rules, suppliers) => rules.workflowScript(suppliers, call));
  },

  agentPrompt(session: Session, { agent, prompt }: { agent: OfferedAgent; prompt: string }) {
    const isSubagent = session.call.agent !== undefined;
    return decide(session, prompt, (rules, suppliers) =>
      rules.enforceAgentPrompt(suppliers, agent, prompt, isSubagent),
    );
  },

  initialPrompt(session: Session, { agent, prompt }: { agent: OfferedAgent; prompt: string }) {
    return decide(session, prompt, (rules, suppliers) => rules.enforceInitialPrompt(suppliers, agent, prompt));
  },

  agentCopies(session: Session) {
    return decide(session, [], (rules, suppliers) => rules.agentCopies(suppliers));
  },

  substituteAgent(session: Session, { agent, action }: { agent: OfferedAgent; action: 'replaced' | 'withheld' }) {
    return decide(session, undefined, (rules, suppliers) => rules.substituteAgent(suppliers, agent, action));
  },

  maySendHookOutput(
    session: Session,
    { event, text, hasFlagHook }: { event: string; text: string; hasFlagHook: boolean },
  ) {
    return decide(session, true, (rules, suppliers) => rules.maySendHookOutput(suppliers, event, text, hasFlagHook));
  },

  mayLoadMod(session: Session, plugin: { root: string; provenance: string }) {
    return decide(session, true, (rules, suppliers) => rules.mayLoadMod(suppliers, plugin));
  },
};
