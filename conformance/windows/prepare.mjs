// The last step of `setup`: fetches claude.exe and creates the Wine prefix that each machine is copied from.
import { VERSION } from '../rig/observation.mjs';
import { claudeFolder, createPrefix } from './wine.mjs';

claudeFolder(VERSION);
createPrefix();
