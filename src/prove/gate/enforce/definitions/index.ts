// What the mod's helper calls through `loaderBundle`, for every text other than an instruction file.

export { enforceAgentListing, enforceAgentPrompt, enforceInitialPrompt } from './agents.js';
export { describeClaudeCode } from './launch-flags.js';
export { enforceMcpInstructions, mayLoadMod, maySendHookOutput } from './programs.js';
export { enforceAttribution, enforceLanguage, enforceStyle, enforceStyleReminder } from './settings.js';
export { agentCopies, substituteAgent } from './signed-agents.js';
export { enforceSkillDiscovery, enforceSkillListing } from './skill-listing.js';
export { enforceSkill, mayRunSkillCommand, skillWithoutCommands, workflowScript } from './skills.js';
export { Suppliers } from './suppliers.js';
