//! Seeded damage to the files that `cli` reads itself. The readers of `.beam` and `.jir` files have
//! theirs in `frontend` and `ir`.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use crate::sandbox::{Sandbox, printing};

/// Copies of a file, each cut short or changed in a few places.
fn damaged(whole: &[u8], copies: usize) -> Vec<Vec<u8>> {
    let mut state: u64 = 0x6A_6F69_7374;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    let damage = |_| {
        let mut file = whole.to_vec();
        for _ in 0..=random(2) {
            let place = random(file.len());
            match random(8) {
                0 => file.truncate(place + 1),
                1 | 2 => file[place] ^= 1 << random(8),
                3 | 4 => file[place] = random(256) as u8,
                _ => file[place] = whole[random(whole.len())],
            }
        }
        file
    };
    (0..copies).map(damage).collect()
}

/// Gives the copies to one build, which reports every faulty input, and so starts one VM.
#[track_caller]
fn each_is_taken_or_named(first_line: &str, whole: &str, extension: &str) {
    let (sandbox, copies) = (Sandbox::with(&[]), 150);
    let mut line = "build -q".to_owned();
    for (number, bytes) in damaged(whole.as_bytes(), copies).iter().enumerate() {
        sandbox
            .write(&format!("copy{number}.{extension}"), [first_line.as_bytes(), bytes].concat());
        line += &format!(" copy{number}.{extension}");
    }
    let ended = sandbox.joist(&line);
    ended.says(1, &[]);
    let faults: Vec<_> = ended.errors.split("error: ").skip(1).collect();
    // Both outcomes must be common, or the damage does not get far into the reader.
    assert!((copies / 10..copies).contains(&faults.len()), "{} were refused", faults.len());
    for fault in faults {
        let (file, cause) = fault.split_once(' ').unwrap();
        assert!(file.starts_with("copy") && sandbox.path(file).exists(), "{fault}");
        // A crash in the VM would show as a bare term, without the file's name.
        let located = cause.contains(&format!("\n{file}:")) || cause.contains("\nhelp: ");
        assert!(located || cause.contains("both hold"), "{fault}");
    }
}

#[test]
fn damaged_application_files() {
    let whole = "{application, tool,\n [{description, \"A small tool\"},\n  \
        {applications, [kernel, stdlib]}, {mod, {tool_app, []}},\n  \
        {env, [{key, <<1:16, \"é\"/utf8>>}, {limits, #{low => -1.5e3, high => 16#FF}}]}]}.\n";
    each_is_taken_or_named("%% The tool.\n", whole, "app");
}

#[test]
fn damaged_source_escripts() {
    let whole = "%% -*- erlang -*-\n%%! -pa ebin +A0\n-mode(compile).\n\
        -define(WHO, \"world\").\nmain([]) -> io:format(\"Hello, ~s!~n\", [?WHO]).\n";
    each_is_taken_or_named("#!/usr/bin/env escript\n", whole, "escript");
}

fn archived(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, bytes) in members {
        let member = archive.new_file(name).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, checks) = member.start().unwrap();
        let mut writer = checks.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    [b"#!/usr/bin/env escript\n".to_vec(), archive.finish().unwrap()].concat()
}

#[test]
fn damaged_archives() {
    let sandbox = Sandbox::with(&[]);
    // Without the main module, a build ends as soon as the archive has been read.
    let text = printing("tool", "", "ok");
    let whole = archived(&[("tool/src/tool.erl", text.as_bytes()), ("tool/priv/data", b"data")]);
    let header = whole.iter().position(|&byte| byte == b'K').unwrap() + 1;
    let (copies, mut unpacked) = (150, 0);
    for bytes in damaged(&whole[header..], copies) {
        sandbox.write("tool", [&whole[..header], &bytes].concat());
        let ended = sandbox.joist("build tool -o out");
        ended.says(1, &["error: tool holds an archive "]);
        unpacked += usize::from(ended.errors.contains("without its main module"));
    }
    assert!((copies / 10..copies * 9 / 10).contains(&unpacked), "{unpacked} were unpacked");
}

#[test]
fn an_archive_is_unpacked_within_limits() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("large", archived(&[("zeros", &vec![0; 257 << 20])]));
    sandbox.joist("build large -o out").says(1, &["large holds an archive", "limit of 256 MiB"]);
    sandbox.write("deep", archived(&[(&format!("{}file", "folder/".repeat(40)), b"")]));
    sandbox.joist("build deep -o out").says(1, &["deep holds an archive", "32 folders deep"]);
}
