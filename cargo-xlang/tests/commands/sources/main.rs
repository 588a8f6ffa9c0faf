//! Does each job that its arguments name.

fn main() {
    xlang::on_decision(|decision| println!("{decision}"));
    for job in std::env::args().skip(1) {
        match job.as_str() {
            "multiply" => {
                let mut c = [0.0; 30];
                (0..2000).for_each(|_| app::linalg::mxm(5, 4, 6, &[1.0; 20], &[0.5; 24], &mut c));
                assert_eq!(c, [4000.0; 30]);
            }
            "triple" => {
                let mut x = [2.0; 300];
                app::triple(1.0, &mut x);
                assert_eq!(x, [7.0; 300]);
            }
            "blend" => far::blend(9, 9, &[1.0; 9], &mut [0.0; 81]),
            "overlap" => far::blend(9, 2, &[1.0; 9], &mut [0.0; 81]),
            "scatter" => {
                let to: Vec<_> = (0..200).rev().collect();
                app::scatter(&to, &[4.0; 200], &mut [0.0; 200]);
            }
            "wrap" => app::square(&mut [std::num::Wrapping(3i16); 40]),
            _ => std::process::exit(3),
        }
    }
}
