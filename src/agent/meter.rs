//! Spending. A call is reserved against every budget above it before it is made, and settled after.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::lock;
use crate::contract::Budget;
use crate::model::{Price, Tokens};
use crate::report::Usage;

/// A reply with less room than this cannot hold a result, so it is not worth paying for its prompt.
const SMALLEST_REPLY: u64 = 200;
/// Longer than any run. It keeps a huge `seconds` from overflowing the clock.
const LONGEST: u64 = 7 * 24 * 3600;

/// One budget, inside those of its ancestors.
#[derive(Clone)]
pub struct Meter {
    books: Arc<Books>,
    /// From the run's account down to this meter's own.
    chain: Vec<usize>,
}

#[derive(Default)]
struct Books {
    accounts: Mutex<Vec<Account>>,
    settled: Notify,
}

struct Account {
    /// "the run's" or "its", for saying which budget ran out.
    owner: &'static str,
    budget: Budget,
    opened: Instant,
    spent: Usage,
    /// Apart from `spent.usd`, which one unpriced call makes unknown.
    spent_usd: f64,
    held: Hold,
    conversations: u64,
}

#[derive(Clone, Copy, Default)]
struct Hold {
    calls: u64,
    tokens: u64,
    usd: f64,
}

/// The right to make one call. Dropped unsettled, it is charged for its prompt, which the provider may have read.
pub struct Reservation {
    meter: Meter,
    hold: Hold,
    price: Option<Price>,
    charged: Tokens,
    pub reply_tokens: u64,
    /// There may be no room for another call after this one.
    pub last: bool,
}

/// Keeps room in the budget for one conversation's `submit` while it lives.
pub struct Seat(Meter);

impl Meter {
    pub fn for_run(budget: Budget) -> Self {
        Self { books: Arc::default(), chain: Vec::new() }.open("the run's", budget)
    }

    pub fn within(&self, budget: Budget) -> Self {
        self.open("its", budget)
    }

    fn open(&self, owner: &'static str, budget: Budget) -> Self {
        let mut accounts = lock(&self.books.accounts);
        let (opened, spent, held) = (Instant::now(), Usage::default(), Hold::default());
        accounts.push(Account { owner, budget, opened, spent, spent_usd: 0.0, held, conversations: 0 });
        Self { books: self.books.clone(), chain: [self.chain.as_slice(), &[accounts.len() - 1]].concat() }
    }

    fn each<T>(&self, mut visit: impl FnMut(&mut Account) -> T) -> Vec<T> {
        let mut accounts = lock(&self.books.accounts);
        self.chain.iter().map(|index| visit(&mut accounts[*index])).collect()
    }

    pub fn usage(&self) -> Usage {
        let seconds = |account: &Account| account.opened.elapsed().as_millis() as f64 / 1000.0;
        self.each(|account| Usage { seconds: seconds(account), ..account.spent }).pop().unwrap_or_default()
    }

    pub fn attempts(&self) -> Option<u64> {
        self.each(|account| account.budget.attempts).into_iter().flatten().min()
    }

    pub fn can_afford(&self, input: u64, price: Option<Price>) -> bool {
        self.each(|account| account.room(Hold::default(), input, price)).iter().all(Result::is_ok)
    }

    pub fn seat(&self) -> Seat {
        self.each(|account| account.conversations += 1);
        Seat(self.clone())
    }

    /// Waits until time is up, and says whose time it was.
    pub async fn expired(&self) -> String {
        let limits = self.each(|account| {
            let seconds = account.budget.seconds?.min(LONGEST);
            Some((account.opened + Duration::from_secs(seconds), account.exhausted(format!("{seconds} s"))))
        });
        let Some((deadline, reason)) = limits.into_iter().flatten().min() else { return std::future::pending().await };
        tokio::time::sleep_until(deadline).await;
        reason
    }

    /// Reserves a call with the longest reply that can be paid for, up to `reply_tokens`. Calls in flight hold more
    /// than they will spend, so one that does not fit beside them waits for them to settle.
    pub async fn reserve(&self, input: u64, reply_tokens: u64, price: Option<Price>) -> Result<Reservation, String> {
        loop {
            let settled = self.books.settled.notified();
            if let Some(reservation) = self.try_reserve(input, reply_tokens, price)? {
                return Ok(reservation);
            }
            settled.await;
        }
    }

    fn try_reserve(&self, input: u64, wanted: u64, price: Option<Price>) -> Result<Option<Reservation>, String> {
        let mut accounts = lock(&self.books.accounts);
        let chain = || self.chain.iter().map(|index| &accounts[*index]);
        let room = |held: fn(&Account) -> Hold| {
            chain().try_fold(wanted, |room, account| {
                Ok::<_, String>(room.min(account.room(held(account), input, price)?))
            })
        };
        let reply_tokens = room(|_| Hold::default())?;
        if room(|account| account.held) != Ok(reply_tokens) {
            return Ok(None);
        }
        let last = chain().any(|account| account.is_nearly_spent(input, price));
        let most = Tokens { input, cache_write: input, output: reply_tokens, ..Tokens::default() };
        let hold = Hold { calls: 1, tokens: input + reply_tokens, usd: price.map_or(0.0, |price| price.cost(most)) };
        for index in &self.chain {
            let held = &mut accounts[*index].held;
            *held = Hold { calls: held.calls + 1, tokens: held.tokens + hold.tokens, usd: held.usd + hold.usd };
        }
        let charged = Tokens { input, ..Tokens::default() };
        Ok(Some(Reservation { meter: self.clone(), hold, price, charged, reply_tokens, last }))
    }
}

impl Account {
    fn exhausted(&self, amount: String) -> String {
        format!("{} budget of {amount} ran out", self.owner)
    }

    /// The longest reply that fits after `held` and a prompt of `input` tokens.
    fn room(&self, held: Hold, input: u64, price: Option<Price>) -> Result<u64, String> {
        let mut room = u64::MAX;
        if let Some(calls) = self.budget.calls.filter(|calls| self.spent.calls + held.calls >= *calls) {
            return Err(self.exhausted(crate::text::count(calls as usize, "call")));
        }
        if let Some(tokens) = self.budget.tokens {
            room = tokens.saturating_sub(self.spent.tokens()).saturating_sub(held.tokens + input);
            if room < SMALLEST_REPLY {
                return Err(self.exhausted(format!("{tokens} tokens")));
            }
        }
        if let (Some(usd), Some(price)) = (self.budget.usd, price) {
            let prompt = price.cost(Tokens { input, cache_write: input, ..Tokens::default() });
            let left = usd - self.spent_usd - held.usd - prompt;
            let affordable = if price.output > 0.0 { (left * 1e6 / price.output) as u64 } else { u64::MAX };
            if left < 0.0 || affordable < SMALLEST_REPLY {
                return Err(self.exhausted(format!("{usd} USD")));
            }
            room = room.min(affordable);
        }
        Ok(room)
    }

    /// Whether, after one more call, each conversation under way could still make a last one of about this size.
    fn is_nearly_spent(&self, input: u64, price: Option<Price>) -> bool {
        let calls = self.held.calls + self.conversations.max(1);
        let usual = Tokens { input: input + input / 4, output: SMALLEST_REPLY, ..Tokens::default() };
        let usd = price.map_or(0.0, |price| price.cost(usual)) * calls as f64;
        let needed = Hold { calls, tokens: (usual.input + usual.output) * calls, usd };
        let late = self.budget.seconds.is_some_and(|limit| self.opened.elapsed().as_secs_f64() > 0.75 * limit as f64);
        late || self.room(needed, usual.input, price).is_err()
    }
}

impl Reservation {
    pub fn settle(mut self, tokens: Tokens) -> Usage {
        self.charged = tokens;
        self.usage()
    }

    fn usage(&self) -> Usage {
        Usage {
            calls: 1,
            input_tokens: self.charged.input,
            cached_tokens: self.charged.cache_read,
            output_tokens: self.charged.output,
            usd: self.price.map(|price| price.cost(self.charged)),
            seconds: 0.0,
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let (usage, hold) = (self.usage(), self.hold);
        self.meter.each(|account| {
            let Hold { calls, tokens, usd } = account.held;
            // Rounding could leave a crumb held for ever, and a call waiting on it.
            let usd = if calls == 1 { 0.0 } else { usd - hold.usd };
            account.held = Hold { calls: calls - 1, tokens: tokens - hold.tokens, usd };
            account.spent += usage;
            account.spent_usd += usage.usd.unwrap_or(0.0);
        });
        self.meter.books.settled.notify_waiters();
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.each(|account| account.conversations -= 1);
    }
}
