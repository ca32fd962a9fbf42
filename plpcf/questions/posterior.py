from plpcf.questions.pipeline import Session as Session
