//! Files that are cut, damaged, hostile or of another release.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use joist_frontend::{Beam, BeamError, decode_term, translate_module};
use joist_ir::{Constant, verify};

use crate::{fixture, natives};

/// Goes through all that reads the file. The verifier may refuse the result, but not panic.
fn read(bytes: Vec<u8>) -> Result<(), BeamError> {
    let beam = Beam::parse(bytes)?;
    beam.atoms();
    for function in translate_module(&beam, &natives())? {
        _ = verify::function(&function);
    }
    Ok(())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The sample, with the bytes at an offset from the first `marker` overwritten.
fn patched(marker: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = fixture("sample");
    let start = file.windows(marker.len()).position(|window| window == marker).unwrap() + offset;
    file[start..start + bytes.len()].copy_from_slice(bytes);
    file
}

fn complaint(bytes: Vec<u8>) -> String {
    read(bytes).unwrap_err().to_string()
}

#[test]
fn a_compressed_file_is_read_up_to_the_limit() {
    assert_eq!(read(gzip(&fixture("sample"))), Ok(()));
    let bomb = gzip(&vec![0; (64 << 20) + 1]);
    assert_eq!(complaint(bomb), "is beyond a limit: the file has more than 64 MiB");
}

#[test]
fn every_cut_is_refused() {
    let whole = fixture("sample");
    assert!((0..whole.len()).all(|length| read(whole[..length].to_vec()).is_err()));
    assert_eq!(complaint(whole[..100].to_vec()), "is damaged: the file is cut short");
    assert_eq!(complaint(b"-module(sample).".to_vec()), "is not a BEAM file");
}

#[test]
fn another_release_is_named() {
    let remedy = "; joist reads OTP 25 to 29, so compile it again with one of those";
    let highest_opcode = patched(b"Code", 19, &[200]);
    let expected = format!("was compiled by a release newer than OTP 29{remedy}");
    assert_eq!(complaint(highest_opcode), expected);
    for (version, release) in [(b"8.1.10", 24), (b"11.0.1", 30)] {
        let signed = patched(b"version", 10, version);
        assert_eq!(complaint(signed), format!("was compiled by OTP {release}{remedy}"));
    }
}

#[test]
fn a_term_is_decoded_up_to_the_limit_on_nesting() {
    let nested = |depth| [&[131][..], &[104, 1].repeat(depth), &[106]].concat();
    assert!(decode_term(&nested(Constant::MAX_DEPTH)).is_ok());
    assert!(matches!(decode_term(&nested(Constant::MAX_DEPTH + 1)), Err(BeamError::Limit(_))));
    let huge_list = [131, 108, 255, 255, 255, 255, 106];
    assert_eq!(decode_term(&huge_list), Err(BeamError::Damaged("a term is cut short".into())));
}

#[test]
fn a_chain_of_tails_is_one_list() {
    let cells = 3 * Constant::MAX_DEPTH;
    let chain = [&[131][..], &[108, 0, 0, 0, 1, 97, 7].repeat(cells), &[106]].concat();
    assert_eq!(decode_term(&chain), Ok(Constant::proper_list(vec![Constant::Integer(7); cells])));
}

/// A module of functions that each return the same literal, a binary of 2 MiB.
fn sharing_a_literal(functions: u8) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_be_bytes();
    let (label, func_info, int_code_end, r#return, r#move) = (1, 2, 3, 19, 64);
    let mut code = [16, 0, 178, 0, 0].map(word).concat();
    for arity in 0..functions {
        let (module, number, literal, x0) = (0x12, [0x08, arity], [0x47, 0], 0x03);
        code.extend([&[func_info, module, module][..], &number, &[label], &number].concat());
        code.extend([&[r#move][..], &literal, &[x0, r#return]].concat());
    }
    code.push(int_code_end);
    let binary = [&[131, 109][..], &word(2 << 20), &vec![0; 2 << 20]].concat();
    let chunks = [
        (b"AtU8", [&word(1)[..], b"\x01m"].concat()),
        (b"Code", code),
        (b"ExpT", word(0).into()),
        (b"ImpT", word(0).into()),
        (b"LitT", [&word(0)[..], &word(1), &word(binary.len()), &binary].concat()),
    ];
    let mut form = b"BEAM".to_vec();
    for (name, bytes) in chunks {
        form.extend([&name[..], &word(bytes.len()), &bytes].concat());
        form.resize(form.len().next_multiple_of(4), 0);
    }
    [&b"FOR1"[..], &word(form.len()), &form].concat()
}

#[test]
fn work_is_limited_for_the_whole_file() {
    assert_eq!(read(sharing_a_literal(100)), Ok(()));
    let expected = "is beyond a limit: its code is too large to translate";
    assert_eq!(complaint(sharing_a_literal(200)), expected);
}

#[test]
fn random_damage_never_panics() {
    let mut state: u64 = 0x6A_6F69_7374;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    let files = [fixture("sample"), fixture("otp25/sample")];
    let rounds = 4000;
    let refused = (0..rounds).filter(|round| {
        let mut file = files[round % files.len()].clone();
        for _ in 0..=random(3) {
            let place = random(file.len());
            file[place] = match random(3) {
                0 => file[place] ^ 1 << random(8),
                1 => file[random(file.len())],
                _ => random(256) as u8,
            };
        }
        read(file).is_err()
    });
    // Both outcomes must be common, or the damage does not get far into the reader.
    assert!((rounds / 10..rounds * 9 / 10).contains(&refused.count()));
}
