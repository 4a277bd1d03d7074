// The API's names in plain words.
import { t } from './language.js';

export const channels = {
  email: t('Email'), sms: t('SMS'), alimtalk: t('Alimtalk'), push: t('Push'),
  webpush: t('Web push'), inapp: t('In-app'), chat: t('Chat'), webhook: t('Webhook'),
};

export const priorities = { critical: t('Critical'), high: t('High'), normal: t('Normal'), low: t('Low') };

export const phases = { PENDING: t('Waiting'), SENDING: t('Sending'), SENT: t('Sent'), FAILED: t('Failed') };

// Each reason has a label, and what to tell somebody who asks.
const reasons = {
  Scheduled: [t('Scheduled'), t('It goes out at the time that its sender chose.')],
  Suspended: [t('Paused'), t('Somebody paused this send. It goes on when they resume it.')],
  Restored: [t('Restored from a backup'), t('It may have been sent before, so it waits for an administrator to decide.')],
  NoProvider: [t('No provider'), t('No provider is set up for this channel. It goes out once there is one.')],
  NoTemplate: [t('No template'), t('Its template is missing or broken. It goes out once that is mended.')],
  ProviderUnavailable: [t('Provider unavailable'), t('No provider can take it now. It goes out when one recovers.')],
  DatabaseUnavailable: [t('Database unavailable'), t('It must be checked against the database, and goes out when that is back.')],
  Retrying: [t('Will be tried again'), t('The last attempt failed in a way that may pass.')],
  StoreFull: [t('Slowed down'), t('Too much is queued in this namespace, so it is sent slowly.')],
  QuietHours: [t('Quiet hours'), t('It waits for the hours in which this person may be disturbed.')],
  Capped: [t('Frequency cap'), t('This person has had enough for now. It follows later, merged with others.')],
  Digesting: [t('Gathering a digest'), t('It waits for similar events, to go out as one message.')],
  NoType: [t('No notification type'), t('Its notification type is missing. It goes out once that exists.')],
  NotConfigured: [t('Setting missing'), t('It is marketing, and a setting that the law requires is missing.')],
  AwaitingReport: [t('Awaiting a report'), t('The vendor has it, and has yet to say whether it arrived.')],
  AskingVendor: [t('Asking the vendor'), t('An attempt got no answer, so the vendor is being asked what became of it.')],
  Accepted: [t('Accepted by the vendor'), t('The vendor took it. It has not said that it arrived, and may never say.')],
  Delivered: [t('Delivered'), t('The vendor confirmed that it arrived.')],
  Cancelled: [t('Cancelled'), t('It was cancelled before it went out.')],
  Expired: [t('Expired'), t('Its time ran out before it could go out.')],
  Invalid: [t('Not valid'), t('Something is wrong with its address or text. The sender must correct that.')],
  Duplicate: [t('Duplicate'), t('The same message was registered before, so this copy was not sent.')],
  AttemptsExhausted: [t('Every attempt failed'), t('The vendor failed each time. Sending it again may work.')],
  Rejected: [t('Refused by the vendor'), t('The vendor would not take this message.')],
  BadAddress: [t('No such address'), t('The address does not exist, or no longer does. Ask the person for another.')],
  Undelivered: [t('Not delivered'), t('The vendor took it, and then reported that it did not arrive.')],
  Bounced: [t('Bounced'), t('The recipient’s mail server refused it for good.')],
  OutcomeUnknown: [t('Outcome unknown'), t('The vendor gave no answer. It may have arrived.')],
  NoReport: [t('No report'), t('The vendor took it and never reported. It may have arrived.')],
  Suppressed: [t('Address blocked'), t('The address is on the list of those not to send to.')],
  OptedOut: [t('Opted out'), t('This person has turned such messages off.')],
  NoConsent: [t('No consent'), t('This person has not agreed to marketing on this channel.')],
  NoAddress: [t('No address'), t('This person has no address or device for this channel.')],
  UnknownSubscriber: [t('Unknown subscriber'), t('No subscriber has this id.')],
};

export const reasonLabel = reason => reasons[reason]?.[0] ?? reason;

export function meaning({ phase, reason }) {
  if (reason) return reasons[reason]?.[1];
  return phase === 'SENDING' ? t('It is on its way to the vendor.') : t('It waits for its turn.');
}

export const isLeftOut = ({ reason }) => ['Suppressed', 'OptedOut', 'NoConsent', 'NoAddress', 'UnknownSubscriber'].includes(reason);
export const isFinished = ({ phase }) => phase === 'SENT' || phase === 'FAILED';

// A held notification is no delivery yet, and has no address.
export const isHeld = delivery => delivery.phase === 'PENDING' && !delivery.to;

// Each outcome of an attempt has a tone and a label.
export const outcomes = {
  Accepted: ['good', t('{provider} accepted it')],
  AwaitingReport: ['busy', t('{provider} took it, and was to report')],
  Delivered: ['good', t('{provider} accepted it')],
  NotReached: ['warn', t('{provider} could not be reached')],
  Throttled: ['warn', t('{provider} asked for less traffic')],
  AccountFault: ['warn', t('The account at {provider} has a problem')],
  VendorError: ['bad', t('{provider} had an error')],
  Outage: ['warn', t('{provider} was down')],
  Rejected: ['bad', t('{provider} refused it')],
  BadAddress: ['bad', t('{provider} found no such address')],
  Undelivered: ['bad', t('{provider} could not deliver it')],
  Bounced: ['bad', t('{provider} reported a bounce')],
  OptedOut: ['quiet', t('The recipient had opted out at {provider}')],
  Unknown: ['warn', t('{provider} gave no answer')],
};
