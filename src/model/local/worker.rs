//! The thread that owns the model. It takes one conversation at a time, away from the async runtime, and gives up on
//! any whose caller has gone.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use tokio::sync::oneshot;

use super::files::ModelFiles;
use super::{load, yes_or_no};
use crate::model::{Conversation, ModelError, Reply, Speed};

type ReplyRequest = (Conversation, oneshot::Sender<Result<Reply, ModelError>>);

pub struct Worker(mpsc::Sender<ReplyRequest>);

pub struct Ready {
    pub window: usize,
    pub speed: Speed,
}

impl Worker {
    pub async fn start(files: ModelFiles, cache_dir: PathBuf, window: Option<usize>) -> Result<(Self, Ready), String> {
        let (jobs, queue) = mpsc::channel::<ReplyRequest>();
        let (started, ready) = oneshot::channel();
        let work = move || {
            let wanted = || !started.is_closed();
            let loaded = load::generator(&files, &cache_dir, window, &wanted).and_then(|mut generator| {
                let ready = Ready {
                    window: generator.window(),
                    speed: generator.measure_speed(&wanted).map_err(load::reason)?,
                };
                Ok((generator, ready))
            });
            let (mut generator, ready) = match loaded {
                Ok(loaded) => loaded,
                Err(reason) => return drop(started.send(Err(reason))),
            };
            let _ = started.send(Ok(ready));
            for (conversation, caller) in queue {
                let wanted = || !caller.is_closed();
                let reply = generator.reply(&conversation, &wanted);
                let reply = reply.and_then(|reply| yes_or_no::sift(&mut generator, &conversation, reply, &wanted));
                let _ = caller.send(reply);
            }
        };
        thread::Builder::new().name("local-model".into()).spawn(work).map_err(|error| error.to_string())?;
        Ok((Self(jobs), ready.await.map_err(|_| "loading it failed")??))
    }

    pub async fn reply(&self, conversation: Conversation) -> Result<Reply, ModelError> {
        let stopped = || ModelError::Unusable("the local model has stopped".into());
        let (caller, reply) = oneshot::channel();
        self.0.send((conversation, caller)).map_err(|_| stopped())?;
        reply.await.map_err(|_| stopped())?
    }
}
