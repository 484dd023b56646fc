import { agentIgnored } from './checks/agent-ignored.js';
import { agentToolNames } from './checks/agent-tools.js';
import { agentsMdHidden } from './checks/agents-md-hidden.js';
import { conflictMarkers } from './checks/conflict-markers.js';
import { contradiction } from './checks/contradiction.js';
import { couldBeScoped } from './checks/could-be-scoped.js';
import { couldBeSkill } from './checks/could-be-skill.js';
import { definitionKeys } from './checks/definition-keys.js';
import { dependencyInstructions } from './checks/dependency-instructions.js';
import { duplicateText } from './checks/duplicate-text.js';
import { excludeNeverMatches } from './checks/exclude-never-matches.js';
import { failedImports } from './checks/failed-imports.js';
import { fileCut } from './checks/file-cut.js';
import { fileIgnored } from './checks/file-ignored.js';
import { fileTooLong } from './checks/file-too-long.js';
import { foreignImports } from './checks/foreign-imports.js';
import { frontmatterIgnored } from './checks/frontmatter-ignored.js';
import { hiddenText } from './checks/hidden-text.js';
import { hookMissesPowerShell } from './checks/hook-misses-powershell.js';
import { hookNeverRuns } from './checks/hook-never-runs.js';
import { hookOutputDropped } from './checks/hook-output-dropped.js';
import { importFragment } from './checks/import-fragment.js';
import { importScope } from './checks/import-scope.js';
import { launchTooLarge } from './checks/launch-too-large.js';
import { listingFull } from './checks/listing-full.js';
import { loaderOverridden } from './checks/loader-overridden.js';
import { mcpServerIgnored } from './checks/mcp-server-ignored.js';
import { memoryCut } from './checks/memory-cut.js';
import { memoryStale } from './checks/memory-stale.js';
import { misplacedDefinitions } from './checks/misplaced-definitions.js';
import { misplacedSettings } from './checks/misplaced-settings.js';
import { misplacedSkills } from './checks/misplaced-skills.js';
import { nameConflict } from './checks/name-conflict.js';
import { nameUnresolved } from './checks/name-unresolved.js';
import { needsHook } from './checks/needs-hook.js';
import { pluginFileIgnored } from './checks/plugin-file-ignored.js';
import { pluginInvalid } from './checks/plugin-invalid.js';
import { reinjectionCut } from './checks/reinjection-cut.js';
import { ruleAlwaysLoads } from './checks/rule-always-loads.js';
import { rulePatterns } from './checks/rule-patterns.js';
import { ruleUnscoped } from './checks/rule-unscoped.js';
import { secret } from './checks/secret.js';
import { settingsIgnored } from './checks/settings-ignored.js';
import { skillCut } from './checks/skill-cut.js';
import { skillIgnored } from './checks/skill-ignored.js';
import { skillImport } from './checks/skill-import.js';
import { staleReferences } from './checks/stale-references.js';
import { symlinksAsText } from './checks/symlinks-as-text.js';
import { unparsedImports } from './checks/unparsed-imports.js';
import type { Check } from './project.js';

/** Every check except `overBudget`, which runs last and is reported even if the base revision was over budget too. */
export const CHECKS: Check[] = [
  failedImports,
  foreignImports,
  unparsedImports,
  importScope,
  importFragment,
  ruleAlwaysLoads,
  ruleUnscoped,
  rulePatterns,
  staleReferences,
  settingsIgnored,
  misplacedSettings,
  hookNeverRuns,
  hookOutputDropped,
  hookMissesPowerShell,
  mcpServerIgnored,
  excludeNeverMatches,
  loaderOverridden,
  agentsMdHidden,
  fileIgnored,
  symlinksAsText,
  misplacedSkills,
  fileCut,
  fileTooLong,
  launchTooLarge,
  skillCut,
  agentIgnored,
  agentToolNames,
  skillIgnored,
  frontmatterIgnored,
  definitionKeys,
  nameConflict,
  nameUnresolved,
  listingFull,
  skillImport,
  misplacedDefinitions,
  pluginInvalid,
  pluginFileIgnored,
  dependencyInstructions,
  couldBeScoped,
  couldBeSkill,
  hiddenText,
  secret,
  conflictMarkers,
  reinjectionCut,
  duplicateText,
  contradiction,
  needsHook,
  memoryCut,
  memoryStale,
];
