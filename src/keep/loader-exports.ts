// Keep's functions that need the whole loader. A hook imports only their types, and calls them through `loaderBundle`.

export { readProjectConfig } from '../base/config/project-config.js';
export { planSubagentDelivery } from './configured.js';
export { deliverableWithSource, onDemandRulesFor } from './on-demand-rules.js';
export { agentReadsIn } from './pointer-targets.js';
export { planCompactionDelivery } from './restore.js';
export { readKeepSettings } from './settings.js';
