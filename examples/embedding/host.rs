//! Calls words.erl from several threads of a Rust program.
//!
//! ```text
//! joist build words.erl --emit lib -o libwords.a
//! rustc --edition 2024 host.rs -L . -o host
//! ```

use std::ffi::{CStr, c_char, c_int, c_void};

const JOIST_OK: c_int = 0;

#[link(name = "words", kind = "static")]
unsafe extern "C" {
    safe fn joist_start() -> c_int;
    safe fn joist_stop();
    safe fn joist_env_new() -> *mut c_void;
    fn joist_env_free(env: *mut c_void);
    fn joist_binary(env: *mut c_void, bytes: *const u8, size: usize) -> usize;
    fn joist_format(env: *mut c_void, term: usize) -> *const c_char;
    fn words__count_1(env: *mut c_void, text: usize, result: &mut usize) -> c_int;
}

/// What `words:count/1` returns, or else how it failed, as text.
fn count(text: &str) -> Result<String, String> {
    let (env, mut result) = (joist_env_new(), 0);
    // SAFETY: only this thread uses the environment, and the text is copied before it is freed.
    unsafe {
        let status = words__count_1(env, joist_binary(env, text.as_ptr(), text.len()), &mut result);
        let shown = joist_format(env, result);
        let shown = (!shown.is_null()).then(|| CStr::from_ptr(shown).to_string_lossy().into_owned());
        joist_env_free(env);
        match shown {
            Some(shown) if status == JOIST_OK => Ok(shown),
            failure => Err(failure.unwrap_or("refused".into())),
        }
    }
}

fn main() {
    assert_eq!(joist_start(), JOIST_OK);
    let threads = [1, 10, 100, 1000].map(|lines| {
        let text = "one line\n".repeat(lines);
        std::thread::spawn(move || count(&text))
    });
    for thread in threads {
        println!("{}", thread.join().expect("no thread panics").expect("counting succeeds"));
    }
    joist_stop();
}
