//! Compressed text, read back by other libraries.

use proptest::{collection::vec, prelude::*};

use crate::support::*;

#[test]
fn gzip_holds_matches_of_every_length_and_distance() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut text: Vec<u8> = (0..70_000).map(|_| random.u8(..)).collect();
    for length in (1..300).cycle().take(6000) {
        let farthest = 1 << random.u32(0..=16);
        let distance = random.usize(1..=farthest);
        (0..length).for_each(|_| text.push(text[text.len() - distance]));
        text.extend((0..random.usize(..9)).map(|_| random.u8(..)));
    }
    let stored = encode(encoder(".ndjson.gz"), [passed(&text)]);

    assert!(stored.len() < text.len() / 2);
    assert!(decompress(".gz", &stored) == text);
}

#[test]
fn gzip_holds_text_of_every_short_length_and_the_longest_matches() {
    let mut random = fastrand::Rng::with_seed(7);
    for length in (0..100).chain(32_760..32_810).chain([98_305, 620_000]) {
        let letters = [&b"a"[..], b"ab ", b"0123456789,"][length % 3];
        let text: Vec<_> = (0..length).map(|_| letters[random.usize(..letters.len())]).collect();
        let stored = encode(encoder(".ndjson.gz"), [passed(&text)]);
        assert!(decompress(".gz", &stored) == text, "{length}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn compressed_text_comes_back_across_flushes(
        parts in vec((vec(any::<u8>(), 0..300), 1..200usize, any::<bool>()), 0..8),
    ) {
        for extension in [".ndjson.gz", ".ndjson.zst"] {
            let (mut encoder, mut expected) = (encoder(extension), Vec::new());
            for (bytes, times, flush) in &parts {
                let text = bytes.repeat(*times);
                expected.extend_from_slice(&text);
                encoder.write(&passed(text)).unwrap();
                if *flush {
                    encoder.flush().unwrap();
                }
            }
            prop_assert!(decompress(extension, &encoder.finish().unwrap().concat()) == expected);
        }
    }
}
