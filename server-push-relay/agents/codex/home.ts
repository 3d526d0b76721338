import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const codexHome = () => resolve(process.env.CODEX_HOME || join(homedir(), '.codex'));
