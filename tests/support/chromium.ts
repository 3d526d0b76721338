import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { findProgram } from './find-program.ts';

/** Chromium heeds only the last such list, so this repeats what Playwright turns off. */
const UNWANTED_FEATURES = `AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
  DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
  NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch ThirdPartyStoragePartitioning`;
/** The address bar's own pages take half of the work of starting a browser. */
const COSTLY_FEATURES = 'WebUIOmniboxPopup WebUIOmniboxAimPopup SpareRendererForSitePerProcess';

export const without = (...features: string[]) =>
  `--disable-features=${[UNWANTED_FEATURES, COSTLY_FEATURES, ...features].join(' ').split(/\s+/)}`;

/** Keeps the browser from reaching anything but this machine. */
export const chromiumFlags = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--disable-gpu',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
  without(),
];

function findChromium() {
  const chosen = process.env.NOD_TEST_CHROMIUM;
  if (chosen) {
    if (!existsSync(chosen)) throw new Error(`NOD_TEST_CHROMIUM names ${chosen}, which does not exist.`);
    return chosen;
  }
  return (
    findProgram('chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable') ??
    [chromium.executablePath()].find(existsSync)
  );
}

export function chromiumPath(): string {
  const path = findChromium();
  if (!path) throw new Error('No Chromium found. Install it, or set NOD_TEST_CHROMIUM to its full path.');
  return path;
}

function succeeds(command: string, ...args: string[]) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return spawnSync(command, args, { stdio: 'inherit', env }).status === 0;
}

function installChromium() {
  console.log('The browser tests need Chromium. Installing it.');
  const playwright = dirname(createRequire(import.meta.url).resolve('playwright-core/package.json'));
  if (succeeds(process.execPath, join(playwright, 'cli.js'), 'install', '--no-shell', 'chromium')) return;
  if (process.getuid?.() !== 0 || !findProgram('apt-get')) return;
  console.log("Playwright's download failed. Installing Debian's Chromium.");
  succeeds('apt-get', 'update');
  succeeds('apt-get', 'install', '-y', '--no-install-recommends', 'chromium', 'dbus', 'fonts-dejavu-core');
}

/** Vitest's global set-up for the projects that drive a browser. */
export function setup() {
  if (!findChromium()) installChromium();
  process.env.NOD_TEST_CHROMIUM = chromiumPath();
}
