import puppeteer from 'puppeteer-core';
import { afterTest } from './cleanup.ts';
import { findProgram } from './find-program.ts';
import { loopbackServer } from './loopback-server.ts';
import { chosenProgram } from './outside-program.ts';
import { tempDir } from './temp.ts';

export const HOW_TO_INSTALL_FIREFOX =
  'On Linux, install Firefox 152 or later, libnotify and D-Bus (apt-get install firefox-esr libnotify4 dbus), or set NOD_TEST_FIREFOX';

export const findFirefox = () => chosenProgram('NOD_TEST_FIREFOX') ?? findProgram('firefox-esr', 'firefox');

const noCallsHome = {
  'app.normandy.enabled': false,
  'app.update.disabledForTesting': true,
  'browser.region.network.url': '',
  'browser.safebrowsing.malware.enabled': false,
  'browser.safebrowsing.phishing.enabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.usage.uploadEnabled': false,
  'extensions.systemAddon.update.enabled': false,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'security.OCSP.enabled': 0,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'toolkit.telemetry.enabled': false,
};

/** Whatever the list above misses goes to a proxy that forwards nothing. Loopback is never proxied. */
async function deadEndProxy() {
  const { port } = await loopbackServer((_request, response) => response.writeHead(403).end());
  return {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': port,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
  };
}

/** A headless Firefox that gets its pushes from `pushSocketUrl` and shows notifications on the bus at `busAddress`. */
export async function launchFirefox({
  pushSocketUrl,
  busAddress,
}: {
  pushSocketUrl: string;
  busAddress: string;
}) {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findFirefox(),
    userDataDir: tempDir(),
    env: {
      PATH: process.env.PATH,
      HOME: tempDir(),
      DBUS_SESSION_BUS_ADDRESS: busAddress,
      MOZ_CRASHREPORTER_DISABLE: '1',
      // A release build ignores `services.settings.server` without it.
      MOZ_REMOTE_SETTINGS_DEVTOOLS: '1',
    },
    extraPrefsFirefox: {
      ...noCallsHome,
      ...(await deadEndProxy()),
      'dom.push.serverURL': pushSocketUrl,
      'dom.push.testing.allowInsecureServerURL': true,
      'dom.push.connection.enabled': true,
      'alerts.useSystemBackend': true,
      'permissions.default.desktop-notification': 1,
    },
  });
  afterTest(() => browser.close());
  return browser;
}
