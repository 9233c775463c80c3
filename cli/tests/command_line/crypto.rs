//! What a program pays for `crypto`, and what it lacks.

use crate::sandbox::{Sandbox, printing};

#[test]
fn a_program_that_only_hashes_grows_by_less_than_200_kilobytes() {
    let sandbox = Sandbox::with(&[
        ("plain.erl", &printing("plain", "", r#"erlang:md5("a")"#)),
        ("hashing.erl", &printing("hashing", "", r#"crypto:hash(md5, "a")"#)),
    ]);
    let size = |name: &str| {
        sandbox.joist(&format!("build {name}.erl")).success();
        sandbox.read(name).len()
    };
    let growth = size("hashing") - size("plain");
    assert!(growth < 200_000, "{growth}");
}

#[test]
fn an_open_program_has_crypto_only_if_it_calls_it() {
    let name = r#"list_to_atom("crypto" ++ lists:append(_Arguments))"#;
    let with = format!(r#"{{crypto:info_fips(), byte_size(({name}):mac(hmac, sha, "", ""))}}"#);
    let sandbox = Sandbox::with(&[
        ("with/tool.erl", &printing("tool", "", &with)),
        ("without/tool.erl", &printing("tool", "", &format!("code:lib_dir({name})"))),
    ]);
    assert_eq!(sandbox.joist("run with/tool.erl").success(), "{not_supported,20}");
    assert_eq!(sandbox.joist("run without/tool.erl").success(), "{error,bad_name}");
}

#[test]
fn what_crypto_lacks_is_not_listed_and_fails_by_name() {
    let body = r#"[{lists:member(Curve, crypto:supports(curves)),
        try crypto:generate_key(ecdh, Curve) catch error:{notsup, _, Text} -> Text end}
        || Curve <- [sect163k1, crypto:ec_curve(secp160r1)]]"#;
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    let printed = sandbox.joist("run tool.erl").success();
    for what in ["the curve sect163k1", "a curve of these parameters"] {
        let expected = format!(r#"{{false,"joist does not support {what}"}}"#);
        assert!(printed.contains(&expected), "{printed}");
    }
}
