import { isDeepStrictEqual } from 'node:util';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { AgentOffer } from '#protocol/session.ts';
import { sleepOn } from '../../system/sleepers.ts';
import type { World } from '../../system/world.ts';
import type { Chosen, Prompt } from '../controls.ts';
import { retold } from '../retelling.ts';
import type { SessionLog } from '../session-log.ts';
import type { Agent } from './agent.ts';
import type { ClaudeNews } from './claude-news.ts';
import { readCommands, refuseSavingCommand } from './commands.ts';
import { Jobs } from './jobs.ts';
import {
  asksIn,
  carefulMode,
  type Modes,
  nameIn,
  offers,
  PLANNING,
  readModes,
  resumingMode,
  startingMode,
} from './modes.ts';
import { newSession, startingOffer } from './offer.ts';
import { inBrief, Options } from './options.ts';
import { type Traits, traitsOf } from './presets.ts';
import type { Recorder } from './recorder.ts';
import type { Records, SessionRecord } from './records.ts';
import { noteContext, noteOptions } from './usage.ts';
import { type Greeting, Opened, type Update } from './wire.ts';

export interface LinkHost {
  world: World;
  records: Records;
  preset: string | undefined;
  logOf(sessionId: string): SessionLog;
  heldByAll(): number;
  changed(record: SessionRecord): void;
  offered(offer: AgentOffer): void;
  failed(error: unknown, link: Link): NodError;
}

const RETOLD =
  'The agent could not go on after a turn that was cut short, so Nod started it afresh and told it the latest prompts and answers.';
const REPLAY_GAP_MS = 200;
const MOST_REPLAY_GAPS = 50;

const noSuchMode = () => new NodError('invalid', 'The agent has no such mode.');

export const canReopen = ({ agentCapabilities: can }: Greeting) =>
  Boolean(can?.loadSession || can?.sessionCapabilities?.resume);

/** One session as one run of the agent has it: opened or taken up, and kept in the mode and with the options that the person chose. */
export class Link {
  readonly agent: Agent;
  /** A new session's has no id until it is open. */
  readonly record: SessionRecord;
  readonly opened: Promise<void>;
  isOpen = false;
  traits: Traits = {};
  recorder!: Recorder;
  readonly #host: LinkHost;
  readonly #options: Options;
  readonly #jobs: Jobs;
  /** Until its first prompt, all that the agent says of a session that it has taken up is the past. */
  #replay: 'kept' | 'dropped' | undefined;
  #updates = 0;
  #switches = 0;
  #movedWhileOpening = false;
  #afterPlan: { callId: unknown; modeId: string } | undefined;

  constructor(agent: Agent, record: SessionRecord, host: LinkHost, chosen: Chosen) {
    this.agent = agent;
    this.record = record;
    this.#host = host;
    this.#options = new Options(agent);
    this.#jobs = new Jobs(agent, host.world.clock);
    this.opened = this.#open(chosen).catch((error) => {
      const refusal = host.failed(error, this);
      agent.stop();
      throw refusal;
    });
  }

  beginTurn(text: string) {
    refuseSavingCommand(text, this.traits);
    if (!this.agent.running) throw new NodError('unavailable', 'The agent has just stopped. Try again.');
    this.recorder.endTurn();
    this.#replay = undefined;
    this.recorder.isReplay = false;
  }

  /** Gives the agent's reply. Where its session is stuck, a new one takes over under the same id in Nod. */
  async send({ text, images, earlier }: Prompt, isWanted: () => boolean): Promise<unknown> {
    // A request stays in memory for its whole turn, so a picture is read only as it is written out.
    const attached = images.map((image) => ({ toJSON: () => ({ type: 'image', ...image }) }));
    const request = (text: string) => {
      const prompt = [{ type: 'text', text }, ...attached];
      return this.agent.request('session/prompt', { sessionId: this.record.remoteId, prompt }, null);
    };
    if (!this.record.isForgotten) {
      try {
        return await request(text);
      } catch (error) {
        if (!this.traits.stuckError?.test(messageOf(error)) || !isWanted()) throw error;
      }
      const offer = await this.#create();
      this.record.isForgotten = true;
      await this.#startAsking(offer).catch((error) => {
        this.agent.fail(messageOf(error));
        throw error;
      });
    }
    if (!isWanted()) return undefined;
    this.record.isForgotten = false;
    this.#host.changed(this.record);
    this.recorder.add({ type: 'note', text: RETOLD });
    return request(retold(text, earlier()));
  }

  async setMode(modeId: string) {
    await this.opened;
    const { modes } = this.record;
    if (!modes || !offers(modes, modeId)) throw noSuchMode();
    await this.#switchTo(modes, modeId).finally(() => this.#host.changed(this.record));
  }

  /**
   * Call it before the agent hears that its plan is approved. One that plans in a mode of its own then leaves that for
   * its careful one, which would undo an earlier switch. Codex keeps the mode that it has on hearing it.
   */
  async goOnIn(modeId: string, callId: unknown) {
    if (this.record.modes?.current === PLANNING) this.#afterPlan = { callId, modeId };
    else await this.#switchAfterPlan(modeId);
  }

  #switchAfterPlan(modeId: string) {
    return this.setMode(modeId).catch((error) => {
      const text = `The plan goes on without the mode that was chosen for it. ${messageOf(error)}`;
      this.#host.logOf(this.record.id).add({ type: 'note', text });
    });
  }

  #notePlanEnd({ toolCallId, status }: Update) {
    const chosen = this.#afterPlan;
    if (!chosen || toolCallId !== chosen.callId || (status !== 'completed' && status !== 'failed')) return;
    this.#afterPlan = undefined;
    if (status === 'completed') void this.#switchAfterPlan(chosen.modeId);
  }

  async setOptions(chosen: Record<string, string>) {
    await this.opened;
    await this.#options.set(this.record.remoteId, chosen).finally(() => this.#noteOptions());
  }

  /** Brings the record's jobs up to date. Only between turns, when no command is in the foreground. */
  lookForJobs() {
    if (!this.agent.running) return;
    this.#jobs.look();
    this.#noteJobs();
  }

  async #open(chosen: Chosen) {
    const { agent, record } = this;
    const [greeting, { Recorder }] = await Promise.all([agent.greeting, import('./recorder.ts')]);
    this.traits = traitsOf(this.#host.preset, greeting.agentInfo?.name ?? null);
    const listen = () => {
      this.recorder = new Recorder(this.#host.logOf(record.id), record.folder, this.#host.heldByAll);
      agent.on('update', (sessionId, update) => sessionId === record.remoteId && this.#take(update));
    };
    // These can come before the session has an id. An agent is given only one session.
    agent.on('update', (_, update) => this.#takeCommands(update));
    agent.on('news', (news) => news.sessionId === record.remoteId && this.#takeNews(news));
    let offer: unknown;
    if (record.id) {
      listen();
      offer = await this.#reopen(greeting);
    } else {
      offer = await this.#create();
      this.#host.offered(startingOffer(offer, this.traits));
      if (chosen.mode !== undefined && !offers(readModes(offer, this.traits), chosen.mode))
        throw noSuchMode();
      record.chosenMode = chosen.mode;
    }
    this.#options.opened(offer);
    const { all: offered } = this.#options;
    await (record.id ? this.#restoreOptions() : this.#options.set(record.remoteId, chosen.options ?? {}));
    // Another model can bring another mode.
    this.#movedWhileOpening ||= this.#options.all !== offered;
    await this.#startAsking(offer);
    this.#noteOptions();
    if (!record.id) {
      record.id = this.#host.records.freeId(record.remoteId);
      listen();
    }
    record.live = true;
    this.#host.records.save(record);
    this.isOpen = true;
  }

  async #create() {
    const offer = await newSession(this.agent, this.record.folder, this.traits);
    const { data } = Opened.safeParse(offer);
    if (!data) throw new NodError('refused', 'The agent gave its new session no id.');
    this.record.remoteId = data.sessionId;
    return offer;
  }

  async #reopen(greeting: Greeting) {
    if (!canReopen(greeting))
      throw new NodError('unsupported', 'This agent cannot take up an earlier session. Start a new one.');
    this.record.remoteId = this.record.conversationId ?? this.record.remoteId;
    const { remoteId: sessionId, folder: cwd } = this.record;
    const can = greeting.agentCapabilities;
    const isNewToNod = this.record.turns === 0 && this.#host.logOf(this.record.id).isEmpty;
    const loads = can?.loadSession && (isNewToNod || !can.sessionCapabilities?.resume);
    if (loads) this.#replay = isNewToNod ? 'kept' : 'dropped';
    this.recorder.isReplay = this.#replay === 'kept';
    const offer = await this.agent.request(loads ? 'session/load' : 'session/resume', {
      sessionId,
      cwd,
      mcpServers: [],
      _meta: this.traits.meta,
    });
    // Some agents reply first and retell afterwards.
    for (let gaps = 0, seen = -1; loads && seen !== this.#updates && gaps < MOST_REPLAY_GAPS; gaps++) {
      seen = this.#updates;
      await sleepOn(this.#host.world.clock, REPLAY_GAP_MS);
    }
    this.recorder.endTurn();
    return offer;
  }

  /** An agent that has dropped a model must not keep the session shut. */
  async #restoreOptions() {
    for (const { id, kind, current, label } of this.record.options ?? [])
      await this.#options.set(this.record.remoteId, { [id]: current }).catch((error) => {
        if (!this.agent.running) throw error;
        const text = `The session goes on without its ${kind} "${label}". ${messageOf(error)}`;
        this.#host.logOf(this.record.id).add({ type: 'note', text });
      });
  }

  #noteOptions() {
    const { record } = this;
    const options = this.#options.all;
    record.options = inBrief(options);
    record.offer = { commands: record.offer?.commands ?? [], options };
    noteOptions(record);
    if (this.isOpen) this.#host.changed(record);
  }

  #noteJobs() {
    const jobs = this.#jobs.names();
    if (isDeepStrictEqual(jobs, this.record.jobs ?? [])) return;
    this.record.jobs = jobs;
    this.#host.changed(this.record);
  }

  #takeCommands({ sessionUpdate, availableCommands }: Update) {
    if (sessionUpdate !== 'available_commands_update') return;
    this.record.offer = {
      options: this.#options.all,
      commands: readCommands(availableCommands, this.traits),
    };
    if (this.isOpen) this.#host.changed(this.record);
  }

  #takeNews(news: ClaudeNews) {
    const { record } = this;
    if ('jobs' in news) {
      this.#jobs.reported = news.jobs;
      this.#noteJobs();
    } else if (news.conversationId !== (record.conversationId ?? record.remoteId)) {
      record.conversationId = news.conversationId;
      this.#host.changed(record);
    }
  }

  async #startAsking(offer: unknown) {
    if (!this.agent.willAsk())
      throw new NodError(
        'refused',
        'The agent did not load the plugin that makes it ask, so the session was not opened. Let it load plugins.',
      );
    const before = this.record.modes;
    const offered = readModes(offer, this.traits);
    const modes = offered ?? (before && { ...before });
    if (!modes) return;
    const modeId = resumingMode(modes, this.traits, this.record);
    if (this.traits.askingModes && !asksIn(modes, modeId) && modeId !== this.record.chosenMode)
      throw new NodError(
        'refused',
        'The agent offers no mode that Nod knows to ask, so the session was not opened.',
      );
    this.record.chosenMode = modeId;
    if (offered?.current !== modeId || this.#movedWhileOpening) await this.#switchTo(modes, modeId);
    this.record.modes = modes;
  }

  async #switchTo(modes: Modes, modeId: string) {
    const { configId } = modes;
    const sessionId = this.record.remoteId;
    this.#switches++;
    const reply = await (configId === undefined
      ? this.agent.request('session/set_mode', { sessionId, modeId })
      : this.agent.request('session/set_config_option', { sessionId, configId, value: modeId })
    ).finally(() => this.#switches--);
    modes.current = readModes(reply, this.traits)?.current ?? modeId;
    if (modes.current !== modeId)
      throw new NodError('refused', `The agent would not go into the mode "${nameIn(modes, modeId)}".`);
    this.record.chosenMode = modeId;
  }

  #take(update: Update) {
    this.#updates++;
    switch (update.sessionUpdate) {
      case 'usage_update':
        return this.#replay || noteContext(this.record, update);
      case 'current_mode_update':
        return this.#moved(update.currentModeId);
      case 'config_option_update':
        if (this.#options.hear(update) && this.isOpen) this.#noteOptions();
        return this.#moved(readModes(update, this.traits)?.current);
      default:
        if (!this.#replay) this.#jobs.take(update);
        this.#notePlanEnd(update);
        return this.#replay === 'dropped' || this.recorder.take(update);
    }
  }

  /** Only a person loosens a mode. One that the agent loosens shows as it is until it has been put back. */
  #moved(modeId: unknown) {
    const { modes } = this.record;
    this.#movedWhileOpening ||= !this.isOpen && modeId !== undefined;
    if (!this.isOpen || !modes || typeof modeId !== 'string' || modeId === modes.current) return;
    modes.current = modeId.slice(0, 200);
    this.#host.changed(this.record);
    if (this.#switches > 0 || modeId === this.record.chosenMode) return;
    if (asksIn(modes, modeId) || modeId === carefulMode(modes, this.traits)) {
      this.record.chosenMode = modeId;
      return this.#host.changed(this.record);
    }
    const careful = startingMode(modes, this.traits, this.record.chosenMode);
    // Nod knows no mode of this agent to put it back in.
    if (careful === modes.current) return;
    const [to, back] = [modes.current, careful].map((id) => nameIn(modes, id));
    const text = `The agent switched itself to the mode "${to}". Nod is putting it back in "${back}".`;
    this.recorder.add({ type: 'note', text });
    this.setMode(careful).catch((error) =>
      this.agent.fail(`Nod stopped the agent: it switched itself to the mode "${to}". ${messageOf(error)}`),
    );
  }
}
