//! Runs the engine's work away from the caller's thread.

use std::any::Any;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::{env, thread};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::diagnostics::{self, Result};

/// Recursion is bounded by `weft_image::limits`, and the host's threads may have very little stack.
const STACK_SIZE: usize = 16 << 20;
/// More would only take address space, and cores from the host's other builds.
const MAX_THREADS: usize = 8;

/// Below this many bytes of input, further threads cost more than they save.
const LARGE_INPUT: u64 = 256 << 10;

/// Runs `work` on one thread of its own, which has ended on return. A panic becomes a failure.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    in_pool(1, work)
}

/// Within [`run`], gives `work` more threads if its input is large.
pub(crate) fn spread<T: Send>(
    input_size: u64,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if input_size < LARGE_INPUT {
        return work();
    }
    on_all_threads(work)
}

pub(crate) fn on_all_threads<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    in_pool(thread_count(env::var("RAYON_NUM_THREADS").ok().as_deref()), work)
}

/// `wanted` lets a test use more threads than the machine has cores, or fewer.
fn thread_count(wanted: Option<&str>) -> usize {
    let wanted = wanted.and_then(|number| number.parse().ok());
    wanted.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get).min(MAX_THREADS)
}

fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let mut handles = Vec::new();
    let spawn = |worker: ThreadBuilder| {
        let builder = thread::Builder::new().name("weft".to_owned()).stack_size(STACK_SIZE);
        builder.spawn(|| worker.run()).map(|handle| handles.push(handle))
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build();
    let result = pool.map(|pool| pool.install(|| contain(work)));
    // A scoped pool would return while its threads still wind down, and the host may unload us.
    handles.into_iter().for_each(|handle| drop(handle.join()));
    result
        .map_err(|cause| diagnostics::internal(format!("no thread could be started ({cause})")))?
}

/// Turns a panic into a failure.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(diagnostics::internal(panic_message(payload.as_ref()))))
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    #[test]
    fn a_panic_on_any_thread_becomes_a_failure_with_its_text() {
        let result = super::spread(u64::MAX, || {
            (0..100).into_par_iter().for_each(|item| assert!(item != 70, "item {item} broke"));
            Ok(())
        });
        let failure = result.unwrap_err();
        assert!(failure.code == "WEFT0099" && failure.message.contains("item 70 broke"));
    }

    #[test]
    fn the_number_of_threads_can_be_chosen_up_to_the_limit() {
        assert_eq!(["1", "3", "99"].map(|it| super::thread_count(Some(it))), [1, 3, 8]);
        assert_eq!(super::thread_count(Some("0")), super::thread_count(None));
    }
}
