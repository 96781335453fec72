//! Length-prefixed JSON frames.

use std::io::{self, Read, Write};

use serde::{Serialize, de::DeserializeOwned};

pub const MAX_FRAME: usize = 64 << 20;

/// Writes one message as one frame.
pub fn write(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; 4];
    serde_json::to_writer(&mut frame, message)?;
    let length = check_length(frame.len() - 4)?;
    frame[..4].copy_from_slice(&(length as u32).to_be_bytes());
    out.write_all(&frame)
}

/// Reads one frame. One that is too long, or is not a `T`, is `InvalidData`.
pub fn read<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let mut prefix = [0; 4];
    input.read_exact(&mut prefix)?;
    let length = check_length(u32::from_be_bytes(prefix) as usize)?;
    // Grows with what arrives, so a false length allocates nothing.
    let mut body = Vec::new();
    if input.take(length as u64).read_to_end(&mut body)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    serde_json::from_slice(&body).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

fn check_length(length: usize) -> io::Result<usize> {
    if length > MAX_FRAME {
        let message =
            format!("a message of {length} bytes is over the limit of 64 MB; ask for less at a time");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::protocol::{Request, holds::GetHold};

    #[test]
    fn an_oversized_length_is_refused_before_its_body() {
        let error = read::<Request>(&mut &[0xff; 4][..]).unwrap_err();
        assert!(error.to_string().contains("64 MB"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_whole_frame_reads_back_and_a_cut_one_is_an_error(id in "\\PC*", cut in 1usize..30, noise: (usize, u8)) {
            let request = Request::from(GetHold { id });
            let mut bytes = Vec::new();
            write(&mut bytes, &request).unwrap();
            prop_assert_eq!(read::<Request>(&mut &bytes[..]).unwrap(), request);
            prop_assert!(read::<Request>(&mut &bytes[..bytes.len().saturating_sub(cut)]).is_err());
            let at = noise.0 % bytes.len();
            bytes[at] = noise.1;
            let _ = read::<Request>(&mut &bytes[..]);
        }
    }
}
