// The failures that may pass by themselves, so that a request is worth making again.

export class Outage extends Error {}

/** It passes once the user has logged in again, perhaps in another tab. */
export class LoggedOut extends Outage {
  constructor() {
    super('Your login is no longer valid. Log in again.');
  }
}
